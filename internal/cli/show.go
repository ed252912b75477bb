package cli

import (
	"bufio"
	"fmt"
	"os"
	"slices"

	"safesh/internal/history"
	"safesh/internal/report"
)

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
		return notChanged(h, operands[1])
	}
	out := bufio.NewWriter(os.Stdout)
	defer out.Flush()
	if *asJSON {
		fmt.Fprint(out, report.ShowJSON(step, operations, damage))
		return 0
	}
	shown := report.Shown{Step: step, AtPath: len(paths) > 0, Damage: damage, Dir: h.Store.RealDir()}
	if !shown.AtPath {
		shown.Groups = history.Groups(operations)
	} else {
		for _, o := range h.Leaves(operations) { // a tree that is asked about is opened
			shown.Groups = append(shown.Groups, history.Groups([]history.Operation{o})...)
		}
	}
	fmt.Fprint(out, report.Show(shown))
	if *withDiff {
		for pair := range filePairs(h, history.Request{Records: step.Records, Paths: paths}, h.Store.Project) {
			pair.WithData = false
			fmt.Fprint(out, report.PatchForReading(report.Patch(pair, h.Store.Project), useColour()))
		}
	}
	return 0
}

// stepToShow returns the step that the first operand names, or else the one that undo would take.
func (c command) stepToShow(h *history.History, operands []string) (step history.Step, status int) {
	if len(operands) == 0 {
		step.Records = h.Latest().Records
		if len(step.Records) == 0 {
			return step, c.noLatest(h)
		}
		return step, 0
	}
	selection, ok := byID(h, operands[0])
	if !ok {
		return step, 1
	}
	if !selection.IsStep() {
		fmt.Fprint(os.Stderr, report.NotAStep(selection))
		return step, 1
	}
	return history.Step{Records: selection.Records, Undone: len(h.Standing(selection.Records)) == 0}, 0
}
