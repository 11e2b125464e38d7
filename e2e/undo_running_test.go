//go:build linux

package e2e

import "testing"

func TestUndoDoesNotPassOverACommandThatIsStillRunning(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	s := l.open()
	s.run("echo good > good").succeeds()
	running := s.job("echo up; read -r; echo bad > bad; echo written; read -r").expect("up")
	// It has changed nothing yet, as a server has not.
	l.sandcar("undo", "--dry-run").says("remove      good")

	running.send("\n").expect("written")
	l.sandcar("diff").says("+bad", "still running").neverSays("+good")
	l.sandcar("undo", "--yes").exits(1).says("still running", "echo bad")
	l.sandcar("undo", "--dry-run", "bad").says("remove      bad", "still running")
	running.send("\n").end()
	l.sandcar("undo", "--yes").succeeds()
	l.host("ls").prints("good")
}

func TestMCPUndoLeavesWhatTheUserDidWhileAServerRan(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	u := l.mcp("--wait", "50ms")
	server := u.use("start_command", toolArguments{"command": "echo up; sleep 600"})
	u.readUntil(server, "stdout:\nup")
	l.write("notes", "the user's")
	u.use("undo_changes", nil).isToolError("still running")
	u.use("stop_command", server.handle())
	u.use("undo_changes", nil).isToolError("may be the user's own")
	l.host("cat notes").prints("the user's")
	u.use("undo_changes", toolArguments{"paths": []string{"notes"}}).says("deleted notes")
}
