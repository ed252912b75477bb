package approval

import (
	"os"
	"testing"

	"safesh/internal/aside"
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
	yes, no := func(string) bool { return true }, func(string) bool { return false }
	for _, c := range []struct {
		settings, line string
		watched        func(string) bool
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
		gate := &Gate{Session: "test"}
		*aside.Of(gate) = aside.Gate{Shell: true, Watched: c.watched}
		if d := gate.Check(Line{Text: c.line, Dir: home}); d.Verdict != c.want || d.Fault != nil {
			t.Errorf("%s, with %q: %s, want %s (%v)", c.line, c.settings, d.Verdict, c.want, d.Fault)
		}
	}
}
