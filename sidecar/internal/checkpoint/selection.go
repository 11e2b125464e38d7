//go:build linux

package checkpoint

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/sandcar-dev/sandcar/protocol"
	"github.com/sandcar-dev/sandcar/sidecar/internal/checkpoint/journal"
	"github.com/sandcar-dev/sandcar/sidecar/internal/checkpoint/tree"
	"github.com/sandcar-dev/sandcar/sidecar/internal/pathrule"
)

const listHint = "sandcar checkpoints lists those that there are"

// pathSet holds relative paths.
type pathSet map[string]bool

// covers reports whether the set has a path, or a folder above it.
func (s pathSet) covers(path string) bool {
	for ; len(s) > 0 && !s[path] && path != ""; path = tree.Parent(path) {
	}
	return s[path]
}

// selection is a request held against the journal and the workspace as they are now.
type selection struct {
	timeline journal.Timeline
	entry    *journal.Entry
	now      tree.Hash
	only     bool
	// paths is empty for all.
	paths pathSet
}

func (s selection) wants(path string) bool { return len(s.paths) == 0 || s.paths.covers(path) }

// choose trusts no event, as what follows may overwrite the user's files.
func (h *History) choose(ctx context.Context, request protocol.CheckpointSelection) (s selection, err error) {
	s.only, s.paths = request.Only || request.CheckpointID == "", pathSet{}
	for _, path := range request.Paths {
		if path, err = h.relative(path); err != nil {
			return s, err
		}
		s.paths[path] = true
	}
	if h.journal.Size() > 0 {
		if s.now, err = h.look(ctx, true, true); err != nil {
			return s, err
		}
	}
	if s.timeline, err = h.timeline(s.now); err != nil {
		return s, err
	}
	if request.CheckpointID != "" {
		s.entry, err = find(s.timeline, request.CheckpointID)
	} else {
		s.entry, err = h.lastChange(s)
	}
	return s, err
}

func find(timeline journal.Timeline, id string) (*journal.Entry, error) {
	if entry := timeline.Find(id); entry != nil {
		return entry, nil
	}
	return nil, protocol.NewError(protocol.CodeUnknownCheckpoint, fmt.Sprintf("this workspace has no checkpoint %.100q; it may have been pruned", id), listHint)
}

// lastChange finds the newest command that is not undone, and changed something that is wanted. It may still be running.
func (h *History) lastChange(s selection) (*journal.Entry, error) {
	for _, entry := range slices.Backward(s.timeline.Entries) {
		isCommand := entry.Begin.Kind == protocol.CheckpointCommand || entry.Begin.Kind == protocol.CheckpointWrite
		if !isCommand || !entry.Eventful() || entry.State == protocol.CheckpointUndone {
			continue
		}
		changes, err := h.changesOf(entry)
		if err != nil {
			return nil, err
		}
		if report, count := summarise(slices.DeleteFunc(changes, func(c tree.Change) bool { return !s.wants(c.Path) })); count > 0 || report.GitChanged {
			return entry, nil
		}
	}
	what := "the workspace " + h.Workspace
	if len(s.paths) > 0 {
		what = "those paths in " + what
	}
	return nil, protocol.NewError(protocol.CodeUnknownCheckpoint, "there is nothing to undo: no command has changed "+what+", or all that did are undone", listHint)
}

// changesOf returns one command's changes.
func (h *History) changesOf(entry *journal.Entry) ([]tree.Change, error) {
	changes, err := h.changes(entry.Begin.Root, entry.End.Root)
	return slices.DeleteFunc(changes, func(c tree.Change) bool { return slices.Contains(entry.End.Saved, c.Path) }), err
}

// relative follows no link: a checkpoint holds the link itself.
func (h *History) relative(path string) (string, error) {
	absolute := filepath.Clean(path)
	if !filepath.IsAbs(path) {
		absolute = h.absolute(path)
	}
	if path == "" || !pathrule.Within(absolute, h.Workspace) {
		return "", protocol.NewError(protocol.CodeInvalidParams, fmt.Sprintf("%.300q is not in the workspace %s", path, h.Workspace), "checkpoints cover only the workspace")
	}
	if absolute == h.Workspace {
		return "", nil
	}
	return filepath.Rel(h.Workspace, absolute)
}

// authorship says who changed what since a checkpoint.
type authorship struct {
	// undoing holds what the selected commands changed, and veiled the folders among it whose names were not known at some time.
	undoing, veiled pathSet
	// edited holds what anyone else changed, and saved the part that an editor announced during a command.
	edited, saved pathSet
}

func (h *History) authorshipOf(s selection) (authorship, error) {
	a := authorship{pathSet{}, pathSet{}, pathSet{}, pathSet{}}
	stretches := s.timeline.Since(s.entry)
	if begin, end := s.entry.Begin, s.entry.End; s.only {
		stretches = []journal.Stretch{{From: begin.Root, To: end.Root, Busy: true, Saved: end.Saved}, {From: end.Root, To: s.now}}
	}
	for _, stretch := range stretches {
		changes, err := h.changes(stretch.From, stretch.To)
		if err != nil {
			return a, err
		}
		for _, c := range changes {
			switch {
			case slices.Contains(stretch.Saved, c.Path):
				a.edited[c.Path], a.saved[c.Path] = true, true
			case stretch.Busy && c.Old.Kind.Veiled() != c.New.Kind.Veiled():
				a.undoing[c.Path], a.veiled[c.Path] = true, true
			case stretch.Busy:
				a.undoing[c.Path] = true
			case !c.Old.Kind.Veiled():
				a.edited[c.Path] = true
			}
		}
	}
	return a, nil
}
