package snapshot

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// repositories runs a script in a new directory that has a bare hub.git and its clone app.
func repositories(t *testing.T, script string) (dir string) {
	t.Helper()
	dir = must(filepath.EvalSymlinks(t.TempDir()))
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CONFIG_HOME", dir)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	cmd := exec.Command("bash", "-ec", `
		git config --global user.name test; git config --global user.email test@example.invalid
		git config --global protocol.file.allow always
		git init -q --bare hub.git; git clone -q hub.git app; cd app
		mkdir src; echo a >src/a.c; echo out >.gitignore; git add .; git commit -qm first; git push -q origin HEAD
		`+script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return dir
}

// atRisk names what is at risk beneath dir, as "group:path" words.
func atRisk(t *testing.T, dir string, roots []Root) string {
	t.Helper()
	risk := AskGit(t.Context(), must(WalkAll(t.Context(), roots, WalkOptions{Sizes: true})))
	if risk.Unknown != nil {
		return "unknown: " + risk.Unknown.Error()
	}
	var words []string
	names := []string{"repository", "modified", "untracked", "ignored", "unversioned"}
	for i, group := range []Group{risk.Repositories, risk.Modified, risk.Untracked, risk.Ignored, risk.Unversioned} {
		for _, path := range group.Examples {
			words = append(words, fmt.Sprintf("%s:%s", names[i], strings.TrimPrefix(path, dir+"/")))
		}
	}
	return strings.Join(words, " ")
}

func resolveAll(dir, operands string) (roots []Root) {
	for operand := range strings.FieldsSeq(operands) {
		roots = append(roots, must(Resolve(dir, operand)))
	}
	return roots
}

func TestRiskOfRepositories(t *testing.T) {
	const (
		submodule = `git submodule -q add "$HOME/hub.git" lib; git commit -qm lib; git push -q; `
		branch    = `(cd lib; git checkout -qb idea; git commit -qm idea --allow-empty; git checkout -q -); `
		worktree  = `git worktree add -q --detach ../tree; `
		stage     = `echo staged >src/a.c; git add src; echo later >src/a.c; `
	)
	for _, test := range []struct{ name, script, operands, want string }{
		{"all is pushed", "", "app", ""},
		{"a pushed submodule", submodule, "app", ""},
		{"a submodule's branch", submodule + branch, "app", "repository:app/lib"},
		{"a submodule's branch that stays", submodule + branch, "app/lib", ""},
		{"a submodule's branch, without its work tree", submodule + branch, "app/.git", "repository:app/.git/modules/lib"},
		{"a deinitialised submodule's branch", submodule + branch + "git submodule -q deinit lib", "app", "repository:app/.git/modules/lib"},
		{"a removed submodule's branch", submodule + branch + "git rm -q lib; git commit -qm gone; git push -q", "app", "repository:app/.git/modules/lib"},
		{"a submodule's stash", submodule + "cd lib; echo b >src/a.c; git stash -q", "app", "repository:app/lib"},

		{"a clean worktree outside", worktree, "app", ""},
		{"an outside worktree's index", worktree + "cd ../tree; " + stage, "app", "repository:app/.git/worktrees/tree"},
		{"an outside worktree's edit, which stays", worktree + "echo b >../tree/src/a.c", "app", ""},
		{"a worktree that goes too", worktree + "cd ../tree; " + stage, "app tree", "repository:tree modified:tree/src/a.c"},
		{"the index, without its work tree", stage, "app/.git", "repository:app/.git"},
		{"an index before any commit", "git init -q ../new; cd ../new; echo a >a; git add a", "new/.git", "repository:new/.git"},

		{"two that are each other's remote", `git clone -q . ../twin; git remote set-url origin ../twin`, "app twin", "repository:app repository:twin"},
		{"one of those", `git clone -q . ../twin; git remote set-url origin ../twin`, "app", ""},
		{"the remote goes too", "", "app hub.git", "repository:app repository:hub.git"},
		{"the remote as a URL", `git remote set-url origin "file://$HOME/hub"`, "app hub.git", "repository:app repository:hub.git"},
		{"the remote as a URL, and it stays", `git remote set-url origin "file://$HOME/hub"`, "app", ""},
		{"the remote by a link", `ln -s hub.git ../link; git remote set-url origin '~/link'`, "app hub.git", "repository:app repository:hub.git"},
		{"the remote by insteadOf", `git config "url.$HOME/.insteadOf" my:; git remote set-url origin my:hub`, "app hub.git", "repository:app repository:hub.git"},
		{"the remote's .git goes", "git clone -q . ../twin", "app/.git twin", "repository:twin"},
		{"the remote is gone already", "mv ../hub.git ../moved.git", "app", "repository:app"},
		{"the remote is no longer known", "git config --remove-section remote.origin", "app", "repository:app"},
		{"another remote stays", "git remote add far host.invalid:app; git update-ref refs/remotes/far/main HEAD", "app hub.git", "repository:hub.git"},
	} {
		t.Run(test.name, func(t *testing.T) {
			dir := repositories(t, test.script)
			if got := atRisk(t, dir, resolveAll(dir, test.operands)); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

// On a disk that tells cases apart, links give the directories their other spellings.
func TestRiskOfANameInAnotherCase(t *testing.T) {
	dir := repositories(t, `
		mkdir -p src/new out/deep é/new; touch src/new/b.c out/deep/c.o é/new/d.c; echo b >src/a.c
		for pair in src:SRC out:OUT é:É .git:.GIT; do
			[ -e "${pair#*:}" ] || { ln -s "${pair%:*}" "${pair#*:}"; echo "${pair#*:}" >>.git/info/exclude; }
		done`) + "/app"
	for operand, want := range map[string]string{
		"SRC/a.c":   "modified:src/a.c",
		"SRC/new":   "untracked:src/new/b.c",
		"OUT/deep":  "ignored:OUT/deep",
		"É/new":     "untracked:é/new/d.c",
		".GIT/refs": "ignored:.GIT/refs",
	} {
		info := must(os.Lstat(dir + "/" + operand))
		root := Root{Path: dir + "/" + operand, Identity: identityOf(info), IsDir: info.IsDir()}
		if got := atRisk(t, dir, []Root{root}); !strings.EqualFold(got, want) {
			t.Errorf("%s: got %q, want %q", operand, got, want)
		}
	}
}

func TestRiskOfAFileThatTheOtherSideOfAMergeDeleted(t *testing.T) {
	dir := repositories(t, `git checkout -qb other; git rm -q src/a.c; git commit -qm gone; git checkout -q -
		echo mine >src/a.c; git commit -qam mine; git merge -q other || echo more >>src/a.c`) + "/app"
	if got := atRisk(t, dir, resolveAll(dir, "src")); got != "modified:src/a.c" {
		t.Errorf("got %q", got)
	}
}

func TestRiskLeavesOutAnotherHardLink(t *testing.T) {
	dir := repositories(t, "ln src/a.c src/b.c; touch src/é") + "/app"
	if got := atRisk(t, dir, resolveAll(dir, "src/a.c src/é")); got != "untracked:src/é" {
		t.Errorf("got %q", got)
	}
}
