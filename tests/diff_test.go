package tests

import (
	"strings"
	"testing"
)

func TestAnAgentSeesNoFileThatWasIgnoredAtTheTime(t *testing.T) {
	for _, line := range []string{"rm -r api", "echo more >>api/.env; mv api backend", "echo more >>api/.env; echo x >api/.gitignore"} {
		watchedAndNot(t, line, func(t *testing.T, setting string) {
			w := newWorld(t).with(setting)
			w.mustBash("mkdir api; echo .env >api/.gitignore; echo hunter2 >api/.env; echo old >api/main; git init -q; git add .")
			w.sh("echo new >api/main").wantStatus(0)
			for command := range strings.SplitSeq(line, "; ") {
				w.sh(command).wantStatus(0)
			}
			agent := w.with("CLAUDECODE=1")
			agent.safesh("diff", "--since", "1h").wantStatus(0).wantStdout("-old").wantNowhere("hunter2")
			for _, step := range w.history().steps() {
				agent.safesh("diff", step.ID).wantStatus(0).wantNowhere("hunter2")
			}
		})
	}
}

func TestAnAgentSeesWhatWasNeverIgnoredThoughTheRulesChange(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "tracked.json", "sub/excepted.json")
	w.mustBash("git init -q; git add tracked.json; echo '*.json' >.gitignore; echo '!*.json' >sub/.gitignore")
	w.sh("echo one >tracked.json; echo two >sub/excepted.json; echo tmp >>.gitignore").wantStatus(0)
	w.with("CLAUDECODE=1").safesh("diff", w.history().newestID()).wantStatus(0).wantStdout("+one", "+two")
}

func TestADiffIsOfThisProjectIfAnyOfItsStepsIs(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a", "../other/z")
	w.mustBash("git init -q; git init -q ../other")
	agent := w.with("SAFESH_SESSION=", "CLAUDE_CODE_SESSION_ID=1")
	agent.in("../other").sh("echo hunter2 >z").wantStatus(0)
	elsewhere := w.history().steps("--all")[0]
	agent.sh("echo 2 >a").wantStatus(0)
	w.safesh("diff", elsewhere.Run).wantStatus(0).wantStdout("\n--- a/a\n").wantNowhere("\n--- a/z")
	agent.safesh("diff", elsewhere.ID).wantStatus(0).wantNowhere("hunter2")
}

func TestALogIsInTheDiffOnceGitTracksIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.mustBash("git init -q")
	for _, line := range []string{"echo out >run.log", "git add run.log", "echo more >>run.log"} {
		w.sh(line).wantStatus(0)
	}
	w.safesh("diff", "--since", "1h").wantStatus(0).wantStdout("+out\n+more")
}
