package approval

import (
	"os"
	"testing"

	"safesh/intercept"
	"safesh/internal/config"
)

func TestAPacksReviewStepsAsideForTheWatch(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("SAFESH_STATE_DIR", home+"/state")
	t.Setenv("SAFESH_CONFIG", home+"/config.toml")
	const (
		final = "guard = 'final'\npacks = ['git']\n"
		own   = "[[rule]]\nid = 'git-clean'\ncommand = 'git clean'\naction = 'review'\n"
	)
	if err := os.Mkdir(home+"/.git", 0o755); err != nil {
		t.Fatal(err)
	}
	yes, no := func(*intercept.Trace) bool { return true }, func(*intercept.Trace) bool { return false }
	for _, c := range []struct {
		settings, line string
		watched        func(*intercept.Trace) bool
		want           Verdict
	}{
		{final, "git reset --hard; git clean -fdx; git checkout .", yes, Allow},
		{final, "git stash drop && git branch -D a && git worktree remove --force b", yes, Allow},
		{final, "git reset --hard", no, Review},
		{final, "git reset --hard", nil, Review},
		{final, "git reset --hard; git push -f", yes, Review},
		{final, "git reset --hard; ssh host git reset --hard", yes, Review},
		{final, "sudo git clean -f", yes, Review},
		{final + "keep = '0s'", "git reset --hard", yes, Review},
		{"packs = ['git']", "git reset --hard", yes, Review},
		{"guard = 'final'\n" + own, "git clean -f", yes, Review},
		{final + own, "git clean -f", yes, Review},
	} {
		if err := os.WriteFile(home+"/config.toml", []byte(c.settings), 0o600); err != nil {
			t.Fatal(err)
		}
		gate := &Gate{Session: "test", Keeper: roomy{}, Shell: true, Watched: c.watched}
		if d := gate.Check(Input{Text: c.line, Dir: home}); d.Verdict != c.want || d.Fault != nil {
			t.Errorf("%s, with %q: %s, want %s (%v)", c.line, c.settings, d.Verdict, c.want, d.Fault)
		}
	}
}

func TestAPacksReviewStepsAsideForAStandIn(t *testing.T) {
	isolate(t)
	if err := os.WriteFile(os.Getenv("SAFESH_CONFIG"), []byte("guard = 'final'\npacks = ['git']\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	gate := &Gate{Session: "test", Keeper: roomy{}, Shell: true, WatchesTool: func(_ *intercept.Trace, tool string) bool { return tool == "git" }}
	dir := t.TempDir()
	if err := os.Mkdir(dir+"/.git", 0o755); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]Verdict{
		"git status && git reset --hard | cat": Allow,
		"git -C . clean -f":                    Allow,
		"git reset --hard; env git clean -f":   Review,
		"/usr/bin/git reset --hard":            Review,
		"sh -c 'git reset --hard'":             Review,
		"git -c a.b=c reset --hard":            Review,
		"PATH=/bin; git reset --hard":          Review,
		". ./env.sh; git reset --hard":         Review,
		"SAFESH_WATCH=off git reset --hard":    Review,
		"echo . | xargs git restore":           Review,
	} {
		if d := gate.Check(Input{Text: line, Dir: dir}); d.Verdict != want {
			t.Errorf("%s: %s, want %s", line, d.Verdict, want)
		}
	}
}

// roomy can keep anything, whatever is free on the disk of the test.
type roomy struct{ Keeper }

func (roomy) Areas() []string { return nil }

func (roomy) Forecast(config.Settings, []string, int64) error { return nil }
