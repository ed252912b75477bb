package tests

import (
	"regexp"
	"testing"
)

// An ordinary user's prompt does not see which program changed a file, so undo asks.
func TestDemoPreparesForTheQuestionsOfUndo(t *testing.T) {
	t.Parallel()
	w := withSafeshOnPath(newWorld(t), "git").with("TERM=xterm")
	need(t, "python3")
	d := startDialogue(w.unprivileged(), "demo")
	tour := d.until(demoPrompt)
	for _, row := range []string{`safesh undo +takes that back.*answer y`, `safesh undo ID .*answer y`} {
		if !regexp.MustCompile(row).MatchString(tour) {
			t.Errorf("the tour lacks %s:\n%s", row, tour)
		}
	}
	d.reply("", "python3 tidy.py\r")
	d.reply(demoPrompt, "safesh undo\r")
	d.reply("[y/N] ", "y\r")
	d.until("restored  data/april.csv")
	d.reply(demoPrompt, "exit\r")
	d.until("exit")
	d.status()
}
