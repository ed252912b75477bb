package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"

	"safesh/internal/fsx"
	"safesh/internal/keep"
	"safesh/internal/report"
)

func runShow(c command, args []string) int {
	flags := c.flags()
	withDiff, asJSON := flags.Bool("diff", false, ""), flags.Bool("json", false, "")
	operands, status, ok := c.parse(flags, args, 1, 2)
	if !ok {
		return status
	}
	if slices.Contains(operands, "") {
		return c.misuse("an argument is empty")
	}
	if *withDiff && *asJSON {
		return c.misuse("--diff and --json exclude each other")
	}
	store := openStore()
	lines, err := store.ByID(operands[0])
	if errors.Is(err, keep.ErrNotKept) {
		return notKept(store, operands[0])
	}
	if err != nil {
		fmt.Fprint(os.Stderr, report.Error(fmt.Errorf("%s: %w. Give more of it", operands[0], err)))
		return 1
	}
	shown := report.Shown{Lines: lines, AtPath: len(operands) > 1, Dir: fsx.Physical(store.Dir)}
	for _, line := range slices.Backward(lines) {
		changes := line.Changes()
		if shown.AtPath {
			changes = line.Touching(keptPath(store, operands[1]))
		}
		for _, change := range changes {
			change.Weigh()
		}
		shown.Changes = append(shown.Changes, keep.OnePerFile(changes)...)
	}
	if shown.AtPath && len(shown.Changes) == 0 {
		return notKept(store, operands[1])
	}
	out := bufio.NewWriter(os.Stdout)
	defer out.Flush()
	if *asJSON {
		_, _ = out.WriteString(report.ShowJSON(shown))
		return 0
	}
	if shown.AtPath { // a tree that is asked about is opened
		var leaves []*keep.Change
		for _, change := range shown.Changes {
			leaves = append(leaves, change.Leaves()...)
		}
		shown.Changes = leaves
	}
	_, _ = out.WriteString(report.Show(shown))
	for _, change := range shown.Changes {
		if *withDiff && change.Kept() && (!change.Routine || shown.AtPath) {
			for _, file := range change.Leaves() {
				_, _ = out.WriteString(report.Diff(file, shown.Dir))
			}
		}
	}
	return 0
}
