package tests

import "testing"

func TestTheLastWordOfAReviewedRmIsAsItWasWritten(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a")
	w.sh(`rm -rf missing && mkdir "$_"`).wantStatus(0)
	w.deleteReviewed(`rm -rf build out && mkdir "${_}"`).wantStatus(0)
	w.wantPresent("missing", "out")
	w.wantGone("build")
	w.create("out/a")
	w.deleteReviewed(`shopt -s failglob; rm -rf out/*; echo "$_"`).wantStatus(0).wantStdout("out/a")
}

func TestASyntaxCheckIsNotReviewed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a")
	w.safesh("-n", "-c", "rm -rf build $x").wantStatus(0)
	w.safesh("-n", "-c", "rm -rf build; fi").wantStatus(2)
	w.wantPresent("build/a")
}

func TestAReadOnlyTreeThatTheLineOpensIsKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "cache/a").unprivileged()
	w.configure("checkpoint = false")
	w.mustBash("chmod a-w cache")
	t.Cleanup(func() { w.bash("chmod u+w cache") })
	w.safesh("validate", w.stop("rm -rf cache; chmod +x other")).wantStdout("Undo: not possible")
	w.deleteReviewed("chmod u+w cache && rm -rf cache").wantStatus(0)
	w.wantGone("cache")
	w.safesh("undo").wantStatus(0)
	w.wantContent("cache/a", "x\n")
}
