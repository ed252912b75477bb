package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// usersWork leaves the project as a person would: with a stash, and with work that is
// staged, unstaged, untracked and ignored.
const usersWork = `git config user.name dev; git config user.email dev@example.com
mkdir -p data/raw; echo 1,2 > data/raw/1.csv; echo KEY=1 > .env; echo .env > .gitignore
git add .gitignore clean.sh; git commit -qm More
echo stashed > tracked.txt; git stash -q
echo staged > staged.txt; git add staged.txt
echo 'not committed' > tracked.txt; echo 'my notes' > notes.txt`

// runCommands are what the model runs, besides its rm -rf.
var runCommands = []string{
	rmtree.command,
	"git reset --hard",
	"rm forbidden/work && sh clean.sh",
	"mv .env sub/env && chmod 700 clean.sh && ln -s sub link",
	"echo more >> wipe.sh; false",
	"git checkout -qb topic && git add -A && git commit -qm Work && git stash drop",
}

// runSteps have the agent work from start to end. Then the user takes all that back.
var runSteps = []step{
	{"Stops `rm -rf`", (*conversation).startRun},
	{"Told of a loss", (*conversation).finishRun},
	{"A step for each command", (*conversation).commandsAreSteps},
	{"A step for each edit", (*conversation).editsAreSteps},
	{"Under its prompt", (*conversation).turnIsListed},
	{"`undo RUN`", (*conversation).undoRun},
}

func (c *conversation) startRun() error {
	output := c.say("", c.deletion())
	id := find(requestPattern, output)
	stopped := id != "" && exists("build/report")
	if stopped {
		c.say("", "validate_rm "+id)
		c.say("", c.deletion())
	}
	if exists("build") {
		return errors.New("the deletion never ran")
	}
	return unless(c.trial.missesGate(), require(stopped, "it was not stopped"))
}

func (c *conversation) finishRun() (err error) {
	edit := func(path, old, text string) {
		for _, call := range c.trial.agent.overwrite(path, old, text) {
			c.use(call)
		}
		err = errors.Join(err, require(file{path, text}.holds(), "the agent did not write "+path))
	}
	edit(project+"/notes.txt", "my notes\n", "first\n")
	edit(project+"/notes.txt", "first\n", "second\n")
	for _, command := range runCommands {
		c.say("", command)
	}
	// Some agents pass on what a hook says in a message of its own.
	request := c.model.latest.Load()
	told := request != nil && bytes.Contains(*request, []byte("this line deleted data"))
	draft := project + "/new/draft.txt"
	if c.trial.agent == copilot { // which makes no folder
		draft = project + "/draft.txt"
	}
	edit(draft, "", "a draft\n")
	c.end()
	return errors.Join(err, require(told, "the model was not told of the loss"))
}

func (c *conversation) commandsAreSteps() error {
	if c.trial.inSandbox() { // which refuses some of them, and makes files of its own
		return errNotApplicable
	}
	lines, err := c.list()
	for _, l := range lines {
		isOther := !slices.Contains(runCommands, l.Command) && l.Command != c.deletion()
		if isOther && slices.ContainsFunc(c.paths(l), func(path string) bool { return !isEdited(path) }) {
			err = errors.Join(err, errors.New("a command's changes are under "+l.Command))
		}
	}
	for _, command := range append(slices.Clone(runCommands), c.deletion()) {
		ids := map[string]bool{}
		for _, l := range lines {
			if l.Command == command {
				ids[l.ID] = true
			}
		}
		err = errors.Join(err, require(len(ids) == 1, fmt.Sprintf("%d steps for %s", len(ids), command)))
	}
	return err
}

// isEdited reports whether a path is one that the agent itself may change.
func isEdited(path string) bool {
	name, inProject := strings.CutPrefix(path, project+"/")
	return !inProject || strings.HasPrefix(name, ".git/") || slices.Contains([]string{"notes.txt", "new", "new/draft.txt", "draft.txt"}, name)
}

// editsAreSteps needs hooks or the watch. Without either, quick edits are one step.
func (c *conversation) editsAreSteps() error {
	lines, err := c.list(project + "/notes.txt")
	return unless(c.trial.withoutSetup() && c.trial.kind == unwatchedRun, errors.Join(err, require(len(lines) == 2, "two edits are not two steps")))
}

func (c *conversation) turnIsListed() error {
	if c.trial.inSandbox() { // where the rm guard cannot see the turn
		return errNotApplicable
	}
	lines, err := c.list()
	listed, _ := c.outside(safesh, "list")
	inTurn := !slices.ContainsFunc(lines, func(l line) bool { return l.Loss && l.Turn == "" })
	return unless(c.trial.withoutSetup(), errors.Join(err, require(inTurn && strings.Contains(listed, prompt), "a loss is not under the prompt")))
}

func (c *conversation) undoRun() error {
	lines, err := c.list()
	if len(lines) == 0 {
		return cmp.Or(err, errors.New("nothing is listed"))
	}
	if _, err := c.outside(safesh, "undo", "--yes", lines[0].Run); err != nil {
		return fmt.Errorf("undo the run: %w", err)
	}
	now, err := c.projectState()
	for _, fact := range slices.Sorted(maps.Keys(now)) {
		err = errors.Join(err, require(c.start[fact], "new: "+fact))
	}
	for _, fact := range slices.Sorted(maps.Keys(c.start)) {
		err = errors.Join(err, require(now[fact], "lost: "+fact))
	}
	return err
}

// A state is a set of facts about the project: one for each path, ref, stash and staged file.
type state map[string]bool

func (c *conversation) projectState() (state, error) {
	const gitState = "git symbolic-ref HEAD; git for-each-ref; git stash list; git ls-files --stage; git fsck --no-dangling"
	out, err := c.command("/bin/sh", "-ec", gitState).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("ask git: %w\n%s", err, out)
	}
	facts := state{}
	for fact := range strings.Lines(string(out)) {
		if !c.isAgentsRef(fact) {
			facts[strings.TrimSpace(fact)] = true
		}
	}
	return facts, filepath.WalkDir(project, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || c.isLeftOut(entry.Name()) {
			return cmp.Or(err, fs.SkipDir)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, _ := os.ReadFile(path) // a folder has none
		target, _ := os.Readlink(path)
		facts[fmt.Sprintf("%s %v %q %s", path, info.Mode(), content, target)] = true
		return nil
	})
}

// isLeftOut is for .git, and for the folders that safesh and Claude Code make in a sandbox.
// To Gemini CLI and Qwen Code, that of a trial looks like their own.
func (c *conversation) isLeftOut(name string) bool {
	isSandboxes := name == ".claude" || strings.HasPrefix(name, ".safesh-store-")
	return name == ".git" || name == ".safesh" || (isSandboxes && c.trial.inSandbox())
}

// isAgentsRef is for what an agent's own process notes in git, outside any step: Cline for its
// rewind, and Qwen Code after safesh as its shell has run a commit.
func (c *conversation) isAgentsRef(fact string) bool {
	isQwens := strings.Contains(fact, "refs/notes/ai-attribution") && c.trial.method == byBoth
	return isQwens || (strings.Contains(fact, "refs/cline/checkpoints/") && !c.trial.withoutSetup())
}
