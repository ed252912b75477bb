package cli

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"safesh/internal/fsx"
	"safesh/internal/keep"
	"safesh/internal/report"
	"safesh/internal/text"
)

func runUndo(c command, args []string) int {
	var options keep.Options
	flags := c.flags()
	flags.StringVar(&options.To, "to", "", "")
	flags.BoolVar(&options.Force, "force", false, "")
	flags.BoolVar(&options.Git, "git", false, "")
	flags.BoolVar(&options.DryRun, "dry-run", false, "")
	operands, status, ok := c.parse(flags, args, 0, math.MaxInt)
	if !ok {
		return status
	}
	if slices.Contains(operands, "") {
		return c.misuse("an argument is empty")
	}
	store := openStoreForUndo()
	if options.To != "" {
		to, err := filepath.Abs(options.To)
		if options.To = fsx.Physical(to); err != nil || store.Guards(options.To) {
			return c.misuse("--to needs a folder outside the store")
		}
	} else if slices.Contains(args, "--to") || slices.Contains(args, "--to=") {
		return c.misuse("--to needs a folder")
	}
	if len(operands) == 0 {
		return c.undoLatest(store, options)
	}
	t, ok := c.readTarget(store, operands)
	if !ok {
		return 1
	}
	selections := keep.Whole(t.lines, t.paths...)
	var unknown []string
	if len(t.lines) == 0 {
		selections, unknown = store.NewestAt(t.paths)
	}
	for i, path := range t.paths {
		touches := func(line *keep.Line) bool { return len(line.Touching(path)) > 0 }
		if slices.Contains(unknown, path) || len(t.lines) > 0 && !slices.ContainsFunc(t.lines, touches) {
			return notKept(store, t.words[i])
		}
	}
	r, err := takeBack(store, selections, options)
	if err != nil {
		return notKept(store, operands[len(operands)-1])
	}
	if len(t.paths) > 0 {
		store.Unreachable = nil // what was asked for has been found
	}
	return tell(store, r, options, "undo "+text.ShowAll(operands))
}

func openStoreForUndo() *keep.Store {
	debug.SetGCPercent(400) // nearly all that is read of a line stays in use
	store := openStore()
	store.Brief = true
	return store
}

// undoLatest is undo without an operand.
func (c command) undoLatest(store *keep.Store, options keep.Options) int {
	// A line may turn out to have lost nothing. It is then dropped, and the one before is due.
	for tried := (keep.Key{}); ; {
		choice := store.Latest(inScript(), options.Git)
		if choice.Line == nil || choice.Line.Key == tried {
			return c.noLatest(store)
		}
		tried = choice.Line.Key
		selections := []keep.Selection{{Key: tried, OnlyGuard: choice.OnlyGuard}}
		if pieces, err := store.ByID(tried.ID); err == nil && !choice.OnlyGuard && len(pieces) > 1 {
			selections = keep.Whole(slices.DeleteFunc(pieces, func(piece *keep.Line) bool {
				return piece.Key != tried && piece.Undone()
			}))
		}
		r, err := takeBack(store, selections, options)
		if err != nil {
			continue
		}
		status := tell(store, r, options, "undo "+r.ID)
		if len(r.Done)+len(r.Left) == 0 && len(r.Missed) > 0 {
			fmt.Fprint(os.Stderr, report.MissedLatest)
		}
		if choice.Passed != nil {
			fmt.Fprint(os.Stderr, report.PassedOver(choice.Passed))
		} else if later := store.RmAfter(choice.Line); later != nil && !later.Traits.Has(keep.Loss) {
			fmt.Fprint(os.Stderr, report.LaterRm(later))
		}
		return status
	}
}

func takeBack(store *keep.Store, selections []keep.Selection, options keep.Options) (keep.Restoration, error) {
	var done func()
	options.Progress, done = progress()
	defer done()
	return store.Undo(selections, options)
}

// tell reports an undo or a redo, and returns the exit status. again is the command.
func tell(store *keep.Store, r keep.Restoration, options keep.Options, again string) int {
	fmt.Print(report.Restoration(r, options, again == "redo", fsx.Physical(store.Dir)))
	fmt.Fprint(os.Stderr, report.Obstacles(r, options, again), report.Unreachable(store.Unreachable))
	if !r.Complete() || len(r.Done) == 0 {
		return 1
	}
	return 0
}
