//go:build linux

package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sandcar-dev/sandcar/protocol"
	"github.com/sandcar-dev/sandcar/sidecar/internal/checkpoint/journal"
	"github.com/sandcar-dev/sandcar/sidecar/internal/checkpoint/tree"
)

// maxRounds bounds the levels of unreadable folders that one restore opens.
const maxRounds = 32

// Restore takes changes back, after a checkpoint of its own. If it fails or is killed, running it again completes it.
func (h *History) Restore(ctx context.Context, options protocol.RestoreOptions) (result protocol.RestoreResult, err error) {
	defer func() { h.audit(result) }()
	var done []tree.Change
	for round := range maxRounds {
		if round > 0 && h.Resurvey != nil {
			h.Resurvey()
		}
		again := false
		err = h.locked(ctx, func() error {
			s, p, err := h.planRestore(ctx, options)
			if err != nil {
				return err
			}
			options.CheckpointID, options.Only = strconv.Itoa(s.entry.Begin.ID), s.only
			first := result.CheckpointID
			done = append(slices.DeleteFunc(done, func(c tree.Change) bool { return c.Old.Kind == tree.Unreadable && len(p.steps) > 0 }), p.steps...)
			if result = describe(s, p, done); options.DryRun {
				return nil
			}
			if len(p.conflicts) > 0 && !options.Force {
				return conflictError(p.conflicts)
			}
			result.CheckpointID, again, err = h.carryOut(ctx, s, p)
			result.CheckpointID = cmp.Or(first, result.CheckpointID)
			return err
		})
		if err != nil || !again {
			break
		}
	}
	return result, err
}

// audit names each path of a restore that was begun, and the workspace for those that its result does not list.
func (h *History) audit(result protocol.RestoreResult) {
	if result.CheckpointID == "" || h.Audit == nil {
		return
	}
	for _, change := range result.Changes {
		h.Audit(h.absolute(change.Path))
	}
	if result.GitChanged || result.ChangesOmitted > 0 {
		h.Audit(h.Workspace)
	}
}

func describe(s selection, p plan, steps []tree.Change) protocol.RestoreResult {
	result := protocol.RestoreResult{Checkpoint: s.entry.Describe(), Conflicts: p.conflicts[:min(len(p.conflicts), maxChanges)], Left: p.left}
	result.ChangeReport, _ = summarise(steps)
	result.Unrestorable, result.ChangesUncertain = p.unrestorable, s.only && s.entry.End.Uncertain
	return result
}

func conflictError(paths []string) error {
	const most = 5
	names := strings.Join(paths[:min(len(paths), most)], ", ")
	if len(paths) > most {
		names += fmt.Sprintf(" and %d more", len(paths)-most)
	}
	return protocol.NewError(protocol.CodeRestoreConflict, "nothing was restored, because this was edited since or is too large to keep a copy of: "+names,
		"name other paths, or force the restore (--force), which first takes a checkpoint of the edits")
}

func (h *History) planRestore(ctx context.Context, options protocol.RestoreOptions) (s selection, p plan, err error) {
	if s, err = h.choose(ctx, options.CheckpointSelection); err != nil {
		return s, p, err
	}
	if options.CheckpointID == "" && len(s.paths) == 0 && s.entry.State == protocol.CheckpointRunning {
		return s, p, protocol.NewError(protocol.CodeRestoreConflict,
			fmt.Sprintf("nothing was restored, because the last changes came during a command that is still running (checkpoint %d: %.200s)", s.entry.Begin.ID, s.entry.Begin.Title),
			"wait for it or stop it, or name the paths to take back")
	}
	authors, err := h.authorshipOf(s)
	if err != nil {
		return s, p, err
	}
	differences, err := h.changes(s.now, s.entry.Begin.Root)
	if err != nil {
		return s, p, err
	}
	moved := h.movedOutOfIgnored(differences, authors.undoing, time.Unix(s.entry.Begin.Time, 0))
	decider := planner{
		authorship: authors, wants: s.wants,
		all: options.All || !s.only && (len(s.paths) > 0 || s.entry.Begin.Kind == protocol.CheckpointManual),
		forbids: func(c tree.Change) protocol.LeftReason {
			switch {
			case c.Old.Kind == tree.Unreadable:
				// It is only made readable, and judged in the next round.
			case h.rules.Withholds(h.absolute(c.Path), true, nil):
				return protocol.LeftSecret
			case !options.Protected && h.guards(c, s.entry.Begin.Root):
				return protocol.LeftProtected
			case moved[c.Path] && !options.Force:
				return protocol.LeftMoved
			}
			return ""
		},
	}
	return s, decider.decide(differences), h.requireKnown(s)
}

// requireKnown catches a misspelt path, which would otherwise look like success.
func (h *History) requireKnown(s selection) error {
	for path := range s.paths {
		missing := func(root tree.Hash) bool {
			entry, err := tree.Find(h.pack, root, path)
			return err == nil && entry.Kind == tree.Absent
		}
		if path != "" && missing(s.entry.Begin.Root) && missing(s.entry.End.Root) && missing(s.now) {
			return protocol.NewError(protocol.CodeInvalidParams, fmt.Sprintf("%.300q is neither in the workspace nor in checkpoint %d", path, s.entry.Begin.ID), "check the path")
		}
	}
	return nil
}

// withholds judges what was stored by the rules of today, which may hide more.
func (h *History) withholds(path string, entry tree.Entry) bool {
	return entry.Kind.Stored() && h.rules.Withholds(h.absolute(path), entry.Kind != tree.File, func() []byte { return h.content(entry) })
}

// guards reports whether a step towards a root does what no command could do for good.
func (h *History) guards(c tree.Change, root tree.Hash) bool {
	var content func() []byte
	if c.New.Kind == tree.File || c.New.Kind == tree.Link {
		content = func() []byte { return h.content(c.New) }
	}
	_, guarded := h.rules.Guards(h.absolute(c.Path), content)
	if gitDir, rest, found := h.inBareRepository(c.Path, root); found && !guarded {
		_, guarded = h.rules.Guards(h.absolute(tree.Join(gitDir, ".git/"+rest)), content)
	}
	// A link could stand for git's configuration, or for all its hooks.
	_, _, inGit := tree.InGit(c.Path)
	return guarded || inGit && c.New.Kind == tree.Link
}

// inBareRepository finds the hooks and the configuration of a git folder that goes by another name than .git.
func (h *History) inBareRepository(path string, root tree.Hash) (gitDir, rest string, found bool) {
	if gitDir, rest = tree.Parent(path), filepath.Base(path); filepath.Base(gitDir) == "hooks" {
		gitDir, rest = tree.Parent(gitDir), "hooks/"+rest
	} else if rest != "config" {
		return "", "", false
	}
	if _, _, inGit := tree.InGit(path); inGit {
		return "", "", false
	}
	head, err := tree.Find(h.pack, root, tree.Join(gitDir, "HEAD"))
	return gitDir, rest, err != nil || head.Kind != tree.Absent
}

// carryOut takes a plan's steps between two records. It reports whether another round is called for.
func (h *History) carryOut(ctx context.Context, s selection, p plan) (id string, again bool, err error) {
	whole := len(s.paths) == 0
	// A command of which nothing is left to restore is still marked, so that the next undo goes on to the one before.
	if len(p.steps) == 0 && (!whole || s.entry.State == protocol.CheckpointUndone) {
		return "", false, nil
	}
	// What is about to be overwritten may have been stored after a command, when nobody waited for the disk.
	if err := h.pack.Sync(); err != nil {
		return "", false, err
	}
	title := fmt.Sprintf("undo %d: %s", s.entry.Begin.ID, s.entry.Begin.Title)
	mark, err := h.begin(protocol.CheckpointRestore, title, s.now, true)
	if err != nil {
		return "", false, err
	}
	defer h.release(mark)
	id = strconv.Itoa(mark.id)
	var end journal.Record
	failure := h.apply(ctx, p.steps, s.entry.Begin.Root)
	if failure == nil && whole {
		if end.Undid = [2]int{s.entry.Begin.ID, mark.id - 1}; s.only {
			end.Undid[1] = end.Undid[0]
		}
	}
	report, err := h.end(mark, nil, end)
	if failure != nil {
		return id, false, protocol.NewError(protocol.CodeCheckpointFailed, "the restore stopped part of the way: "+failure.Error(),
			fmt.Sprintf("nothing is lost: remove the cause and run it again, or take it back with: sandcar undo %s", id))
	}
	progressed := len(report.Changes) > 0 || report.GitChanged || slices.ContainsFunc(report.Unrestorable, func(l protocol.LeftPath) bool { return l.Reason != protocol.LeftIgnored })
	return id, p.again && progressed, err
}
