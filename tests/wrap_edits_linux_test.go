package tests

import (
	"testing"
)

func TestEachQuickEditOfAWrappedAgentIsAVersion(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]string{
		"emptied first": "echo $n >a", "in place": "echo $n 1<>a", "by a temporary name": "echo $n >a.tmp.$n; mv a.tmp.$n a",
	} {
		t.Run(name, func(t *testing.T) {
			w := withProgram(watchedWorld(t, "a"), "opencode", "for n in 1 2 3; do "+edit+"; done")
			w.safesh("wrap", "opencode").wantStatus(0).wantStderr("in 3 steps")
			for _, version := range []string{"2\n", "1\n", "x\n"} {
				w.safesh("undo", "a").wantStatus(0).wantNowhere("a.tmp")
				w.wantContent("a", version)
			}
		})
	}
}
