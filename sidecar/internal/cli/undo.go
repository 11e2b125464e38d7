//go:build linux

package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sandcar-dev/sandcar/protocol"
	"github.com/sandcar-dev/sandcar/sidecar/internal/checkpoint"
)

func newUndoCommand() *cobra.Command {
	var place placeFlags
	var options protocol.RestoreOptions
	var yes, only, asJSON bool
	cmd := &cobra.Command{
		Use:   "undo [CHECKPOINT] [--] [PATH…]",
		Short: "Take back the last command that changed something, or all since a checkpoint",
		Long: "Show what would be put back, ask, take a checkpoint, and restore.\nEach undo goes one command further back. " +
			"Exits with 1 if there is nothing that it can restore, if it stops at an edit, or if you decline.",
		RunE: withHistory(&place, func(cmd *cobra.Command, history *checkpoint.History, args []string) error {
			options.CheckpointSelection = selectionOf(cmd, args, history.Workspace)
			options.Only = only
			words := os.Stdout
			if asJSON {
				words = os.Stderr
			}
			result, err := undo(cmd.Context(), words, history, options, yes)
			if asJSON && result.Checkpoint.CheckpointID != "" {
				if err := printJSON(os.Stdout, result); err != nil {
					return err
				}
			}
			return err
		}),
	}
	place.register(cmd)
	flags := cmd.Flags()
	flags.BoolVarP(&yes, "yes", "y", false, "accept without asking")
	flags.BoolVarP(&options.DryRun, "dry-run", "n", false, "only show what would be done")
	flags.BoolVarP(&options.Force, "force", "f", false, "overwrite files that were edited since")
	flags.BoolVar(&only, "only", false, "take back only the command that followed the checkpoint")
	flags.BoolVar(&options.All, "all", false, "also take back what no command changed")
	flags.BoolVar(&options.Protected, "protected", false, "also restore what commands may not write, such as git hooks")
	flags.BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

func undo(ctx context.Context, out io.Writer, history *checkpoint.History, options protocol.RestoreOptions, yes bool) (protocol.RestoreResult, error) {
	preview := options
	preview.DryRun = true
	plan, err := history.Restore(ctx, preview)
	if known, _ := errors.AsType[*protocol.Error](err); noChangeYet(options.CheckpointSelection, err) || known != nil && known.Code == protocol.CodeRestoreConflict {
		printError(os.Stderr, err)
		return plan, exitInvalid
	} else if err != nil {
		return plan, err
	}
	printPlan(out, plan)
	empty := len(plan.Changes) == 0 && !plan.GitChanged
	switch {
	case options.DryRun:
		return plan, nil
	case len(plan.Conflicts) > 0 && !options.Force:
		printLine(os.Stderr, "Nothing has changed, because of the conflicts.")
		printHint(os.Stderr, "name other paths, or pass --force, which first takes a checkpoint of the edits")
		return plan, exitInvalid
	case !yes && !confirmTrust(os.Stderr):
		return plan, exitInvalid
	}
	// A command that ends while the user reads must not be the one that is undone.
	options.CheckpointID, options.Only = plan.Checkpoint.CheckpointID, options.Only || options.CheckpointID == ""
	result, err := history.Restore(ctx, options)
	switch {
	case err != nil:
	case !empty:
		printLine(out, "Restored. To take that back: sandcar undo %s", result.CheckpointID)
	case len(plan.Unrestorable)+len(plan.Left) > 0:
		printLine(out, "Nothing of that could be restored.")
		err = exitInvalid
	default:
		printLine(out, "It is all as it was already.")
	}
	return result, err
}

func printPlan(out io.Writer, plan protocol.RestoreResult) {
	const mostShown = 200
	verbs := map[protocol.ChangeKind]string{protocol.ChangeCreated: "bring back", protocol.ChangeModified: "revert", protocol.ChangeDeleted: "remove"}
	printLine(out, "Going back to checkpoint %s, before: %s", plan.Checkpoint.CheckpointID, plan.Checkpoint.Title)
	shown := plan.Changes[:min(len(plan.Changes), mostShown)]
	for _, change := range shown {
		printLine(out, "  %-10s  %s", verbs[change.Kind], change.Path)
	}
	if more := len(plan.Changes) - len(shown) + plan.ChangesOmitted; more > 0 {
		printLine(out, "  and %s", counted(more, "other path"))
	}
	if plan.GitChanged {
		printLine(out, "  %-10s  git's own data, such as the index, branches and stashes", "revert")
	}
	for _, left := range plan.Unrestorable {
		printLine(out, "  cannot restore %s", left)
	}
	for _, left := range plan.Left {
		printLine(out, "  %-10s  %s", "leave", left)
	}
	if slices.ContainsFunc(plan.Left, func(left protocol.LeftPath) bool { return left.Reason == protocol.LeftProtected }) {
		printHint(out, "what is protected can run outside the sandbox: look at it with sandcar diff, and pass --protected if you trust it")
	}
	for _, path := range plan.Conflicts[:min(len(plan.Conflicts), mostShown)] {
		printLine(out, "  %-10s  %s was edited since, or is too large to keep a copy of", "conflict", path)
	}
	if slices.ContainsFunc(plan.Conflicts, func(path string) bool { return strings.Contains("/"+path, "/.git/") }) {
		printHint(out, "git was used since: --force also takes back what was committed, staged or stashed there; name paths to restore only files")
	}
	if plan.Checkpoint.State == protocol.CheckpointRunning {
		printLine(out, "  that command is still running, and all that has changed meanwhile counts as its doing")
	} else if plan.ChangesUncertain {
		printLine(out, "  %s", uncertainty)
	}
}
