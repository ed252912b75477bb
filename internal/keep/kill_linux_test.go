package keep

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"testing"
)

// killed runs an undo or a redo under strace, which kills it as it enters the nth use
// of a call. It reports false if there were fewer.
func (a *actor) killed(command, call string, n int) bool {
	self, err := os.Executable()
	must(a.t, err)
	victim := exec.Command("strace", "-o", os.DevNull, "-e", "trace=?"+call,
		"-e", fmt.Sprintf("inject=?%s:signal=KILL:when=%d", call, n), self, command, a.user.Home, a.recorder.Key().ID)
	victim.Env = append(os.Environ(), victimVar+"=1", "GORACE=atexit_sleep_ms=0")
	out, err := victim.CombinedOutput()
	if victim.ProcessState == nil || victim.ProcessState.ExitCode() > 0 {
		a.t.Fatalf("%v: %s", err, out)
	}
	a.story = append(a.story, fmt.Sprintf("%s killed at %s %d", command, call, n))
	return err != nil
}

// contents lists the text of every file, in the project or in the store.
func (a *actor) contents() (texts []string) {
	for e := range maps.Values((&sandpit{t: a.t, project: a.user.Home}).picture()) {
		texts = append(texts, e.content)
	}
	return texts
}

// TestKillAtEveryStepOfUndoAndRedo covers lines that moved, swapped and rewrote files.
func TestKillAtEveryStepOfUndoAndRedo(t *testing.T) {
	if _, err := exec.LookPath("strace"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	const firstSeed = 17
	for seed := uint64(firstSeed); seed < firstSeed+max(*seeds/100, 1); seed++ {
		for _, command := range []string{"undo", "redo"} {
			kills := 0
			for _, call := range []string{"renameat", "renameat2", "write", "mkdirat", "unlinkat", "ftruncate", "copy_file_range"} {
				for n, going := 1, true; going; n++ {
					t.Run(fmt.Sprint(seed, command, call, n), func(t *testing.T) {
						going = false
						going = killAndCarryOn(t, seed, command, call, n)
					})
					if going {
						kills++
					}
				}
			}
			if t.Logf("seed %d: %s killed at %d points", seed, command, kills); kills == 0 && seed == firstSeed {
				t.Error("strace killed nothing")
			}
		}
	}
}

func killAndCarryOn(t *testing.T, seed uint64, command, call string, n int) (killed bool) {
	a, before := play(t, seed)
	after := a.picture()
	if command == "redo" && len(a.undo(Options{}).Done) == 0 {
		return false
	}
	killed = a.killed(command, call, n)
	if command == "undo" {
		a.check("the next undo", a.undo(Options{}), a.picture().lacks(before))
	} else if line := a.line().LatestUndo(); line != nil {
		r, _ := a.line().Undo([]Selection{{Key: line.Key}}, Options{})
		a.check("the next redo", r, a.picture().differs(after))
	}
	var lost []string
	contents := a.contents()
	for _, version := range []picture{before, after} {
		for name, e := range version {
			if !slices.Contains(contents, e.content) {
				lost = append(lost, name+" is lost")
			}
		}
	}
	a.check("the kill", Restoration{}, lost)
	return killed
}
