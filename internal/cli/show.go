package cli

import (
	"safesh/internal/history"
	"safesh/internal/report"
)

func runShow(c *call) error {
	if c.diff && c.json {
		return c.misuse("--diff and --json exclude each other")
	}
	h := openHistory()
	defer h.Store.Release()
	step, err := c.stepToShow(h)
	if err != nil {
		return err
	}
	var paths []string
	if len(c.args) > 1 {
		paths = []string{recordedPath(h, c.args[1])}
	}
	operations, damage := h.Operations(step.Records, paths...)
	if len(paths) > 0 && len(operations) == 0 {
		return notChanged(h, c.args[1])
	}
	if c.json {
		return printResult(report.ShowJSON(step, operations, damage))
	}
	shown := report.Shown{Step: step, AtPath: len(paths) > 0, Damage: damage, Dir: h.Store.RealDir()}
	if !shown.AtPath {
		shown.Groups = history.Groups(operations)
	} else {
		for _, o := range h.Leaves(operations) { // a tree that is asked about is opened
			shown.Groups = append(shown.Groups, history.Groups([]history.Operation{o})...)
		}
	}
	if err := printResult(report.Show(shown)); err != nil || !c.diff {
		return err
	}
	for pair := range filePairs(h, history.Request{Records: step.Records, Paths: paths}, h.Store.Project) {
		pair.WithData = false
		if err := printResult(report.PatchForReading(report.Patch(pair, h.Store.Project), useColour())); err != nil {
			return err
		}
	}
	return nil
}

// stepToShow returns the step that the first operand names, or else the one that undo would take.
func (c *call) stepToShow(h *history.History) (history.Step, error) {
	if len(c.args) == 0 {
		latest, err := c.latest(h)
		return history.Step{Records: latest.Records}, err
	}
	selection, err := byID(h, c.args[0])
	if err != nil && !history.LooksLikeID(c.args[0]) && isKeptPath(h, c.args[0]) {
		return history.Step{}, refuse(report.NotAnID(c.args[0]))
	}
	if err == nil && !selection.IsStep() {
		return history.Step{}, refuse(report.NotAStep(selection))
	}
	return history.Step{Records: selection.Records, Undone: len(h.Standing(selection.Records)) == 0}, err
}
