package tests

import (
	"strings"
	"testing"
)

func TestAskResolvesBracesAndVariables(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a", "dist/a", "out/deep/a", "$DATA/a", "data/a").with("OUT=out", "DATA=data")
	d := startDialogue(w, "--ask", "-c", `rm -rf {build,dist} "$OUT/deep" && echo finished`)
	shown := d.reply("[y/N] ", "y\r")
	for text, want := range map[string]bool{
		w.path("build"): true, w.path("dist"): true, w.path("out/deep"): true, "Undo:": true,
		"Newest files": false, "Inside:": false,
	} {
		if strings.Contains(shown, text) != want {
			t.Errorf("%q should be shown: %v\n%s", text, want, shown)
		}
	}
	d.until("finished")
	w.wantGone("build", "dist", "out/deep")

	// What is only a guess at the meaning is advised, and what cannot be known is denied.
	for _, line := range []string{"rm -rf $DATA", "echo \"not `rm -rf data`\"", `rm -rf "$(ls)"`, `rm -rf "$HOME"`} {
		w.safesh("--ask", "-c", line).wantStatus(77).wantNowhere("deletion tool")
	}
	w.wantPresent("$DATA/a", "data/a")
}
