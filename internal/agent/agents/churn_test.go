package agents

import (
	"os"
	"path/filepath"
	"testing"
)

func TestChurn(t *testing.T) {
	home, _ := filepath.EvalSymlinks(t.TempDir())
	if err := os.Mkdir(home+"/dotfiles", 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("dotfiles", home+"/.gemini"); err != nil {
		t.Fatal(err)
	}
	env := map[string]string{"PI_CODING_AGENT_DIR": "~/pi", "CODEX_HOME": home + "/cx", "COPILOT_HOME": home}
	churn := FindChurn(home, func(name string) string { return env[name] })
	for path, want := range map[string]bool{
		".claude/projects/app/1.jsonl":        true,
		".claude/settings.json":               true,
		".claude.json":                        true,
		".claude.json.tmp.12":                 true,
		"pi/sessions/1":                       true,
		"cx/skills/.system/a/SKILL.md":        true,
		"dotfiles/tmp/logs.json":              true,
		".local/share/opencode/opencode.db":   true,
		".claude":                             false,
		".claude-notes/a":                     false,
		".claude/plugins/cache/a/main.js":     true,
		".claude/statusline.js":               false,
		".config/opencode/plugins/mine.ts":    false,
		".claude/CLAUDE.md":                   false,
		".claude/skills/mine/run.sh":          false,
		".claude/projects/app/memory/a.md":    false,
		"cx/worktrees/1/main.go":              false,
		".local/share/opencode/worktree/a.go": false,
		"app/.claude/settings.json":           false,
		"thesis.tex":                          false,
	} {
		if got := churn.Holds(home + "/" + path); got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}
