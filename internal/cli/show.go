package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"

	"safesh/internal/history"
	"safesh/internal/report"
	"safesh/internal/store"
)

var errTooLargeToCompare = errors.New("it is larger than 4 MiB")

func runShow(c command, args []string) int {
	flags := c.flags()
	withDiff, asJSON := flags.Bool("diff", false, ""), flags.Bool("json", false, "")
	operands, status, ok := c.parse(flags, args, 0, 2)
	switch {
	case !ok:
		return status
	case slices.Contains(operands, ""):
		return c.misuse("an argument is empty")
	case *withDiff && *asJSON:
		return c.misuse("--diff and --json exclude each other")
	}
	h := openHistory()
	defer h.Store.Release()
	step, status := c.stepToShow(h, operands)
	if status != 0 {
		return status
	}
	var paths []string
	if len(operands) > 1 {
		paths = []string{recordedPath(h, operands[1])}
	}
	operations, damage := h.Operations(step.Records, paths...)
	if len(paths) > 0 && len(operations) == 0 {
		return notKept(h, operands[1])
	}
	out := bufio.NewWriter(os.Stdout)
	defer out.Flush()
	if *asJSON {
		fmt.Fprint(out, report.ShowJSON(step, operations, damage))
		return 0
	}
	shown := report.Shown{Step: step, AtPath: len(paths) > 0, Damage: damage, Dir: workDir(h)}
	if !shown.AtPath {
		shown.Groups = history.Groups(operations)
	} else {
		for _, o := range h.Leaves(operations) { // a tree that is asked about is opened
			shown.Groups = append(shown.Groups, history.Groups([]history.Operation{o})...)
		}
	}
	if fmt.Fprint(out, report.Show(shown)); *withDiff {
		eachFilePair(h, operations, shown.AtPath, func(pair report.FilePair) {
			fmt.Fprint(out, report.PatchForReading(report.Patch(pair, shown.Dir)))
		})
	}
	return 0
}

// stepToShow returns the step that the first operand names, or else the one that undo would take.
func (c command) stepToShow(h *history.History, operands []string) (step history.Step, status int) {
	if len(operands) == 0 {
		if step.Records = h.Latest().Records; len(step.Records) == 0 {
			return step, c.noLatest(h)
		}
		return step, 0
	}
	step, err := h.ByID(operands[0])
	if errors.Is(err, history.ErrNotKept) {
		return step, notKept(h, operands[0])
	}
	if err != nil {
		fmt.Fprint(os.Stderr, report.Error(fmt.Errorf("%s: %w. Give more of it", operands[0], err)))
		return step, 1
	}
	return step, 0
}

// eachFilePair visits the files and links that some operations changed, with their content.
func eachFilePair(h *history.History, operations []history.Operation, withRoutine bool, visit func(report.FilePair)) {
	operations = slices.DeleteFunc(slices.Clone(operations), func(o history.Operation) bool {
		_, isGits := history.GitFolderOf(o.Path)
		return !withRoutine && (isGits || o.Flags.Has(store.Routine))
	})
	for _, o := range h.Leaves(operations) {
		for _, v := range []*store.Version{&o.Before, &o.After} {
			if !v.Mode.IsFile() && !v.Mode.IsLink() {
				*v = store.Version{}
			}
		}
		pair := report.FilePair{Operation: o}
		switch {
		case !o.Before.Exists() && !o.After.Exists():
			continue
		case o.Verb == history.Moved, o.Verb == history.ModeSet:
		case max(o.Before.Size, o.After.Size) > report.MaxDiffed:
			pair.Unread = errTooLargeToCompare
		default:
			if pair.Old, pair.Unread = h.Content(o.Path, o.Before); pair.Unread == nil {
				pair.New, pair.Unread = h.Content(o.Path, o.After)
			}
		}
		visit(pair)
	}
}
