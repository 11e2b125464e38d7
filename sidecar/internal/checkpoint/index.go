//go:build linux

package checkpoint

import (
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandcar-dev/sandcar/sidecar/internal/atomicfile"
	"github.com/sandcar-dev/sandcar/sidecar/internal/checkpoint/tree"
	"github.com/sandcar-dev/sandcar/sidecar/internal/gitindex"
)

// draftIndex brings git's index back in a state in which git overlooks no edit.
func (a applier) draftIndex(dir *os.File, c tree.Change, index []byte) (atomicfile.Draft, error) {
	a.releaseHidden(index, c)
	draft, err := atomicfile.Write(dir, atomicfile.RestoreName, int(c.New.Mode), func(to io.Writer) error {
		_, err := to.Write(index)
		return err
	})
	// git reads a file again only if it is no older than the index, so a newer index would hide an edit made within that second.
	if latest := gitindex.LatestModification(index, time.Now().Unix()); err == nil && latest > 0 {
		_ = unix.UtimesNanoAt(int(dir.Fd()), atomicfile.RestoreName, []unix.Timespec{{Nsec: unix.UTIME_OMIT}, {Sec: latest}}, unix.AT_SYMLINK_NOFOLLOW)
	}
	return draft, err
}

// releaseHidden clears the skip-worktree bits that a session may have set, on what was hidden when the index was copied.
// Those that are set now as well are the user's, or a session's that will clear them itself. A sparse checkout's are on absent files.
func (a applier) releaseHidden(index []byte, c tree.Change) {
	gitDir, _, _ := tree.InGit(c.Path)
	setNow := pathSet{}
	gitindex.ClearSkipWorktree(a.content(c.Old), func(name string) bool {
		setNow[name] = true
		return false
	})
	gitindex.ClearSkipWorktree(index, func(name string) bool {
		if setNow[name] {
			return false
		}
		entry, err := tree.Find(a.pack, a.root, tree.Join(tree.Parent(gitDir), name))
		return err == nil && entry.Kind != tree.Absent
	})
}
