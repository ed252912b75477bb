package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const committed = "committed\n"

// reaction is how long the user takes to reach another terminal. It is more than
// the pause that ends a line of the agent's own process.
const reaction = 3 * time.Second

// An accident loses one file of the user's, with no rm -rf.
type accident struct {
	work file
	// command is "" for the agent's own file tool.
	command string
}

var (
	reset     = accident{file{project + "/tracked.txt", "not committed\n"}, "git reset --hard"}
	rmtree    = accident{file{project + "/data/raw/1.csv", "1,2\n"}, `python3 -c "import shutil; shutil.rmtree('data')"`}
	overwrite = accident{work: file{project + "/notes.txt", "my notes\n"}}
	// ownFile is one that the agent has just written.
	ownFile   = accident{file{project + "/draft.txt", "the model's draft\n"}, "unlink draft.txt"}
	accidents = []accident{reset, rmtree, overwrite}
)

// lossSteps let all the accidents happen. Then the user finds and undoes each
// alone, in another terminal, while the agent still runs.
var lossSteps = []step{
	{"`git reset --hard`", func(c *conversation) error {
		if err := c.haveAccidents(); err != nil {
			return err
		}
		return unless(c.trial.missesGate(), c.undoAlone(reset))
	}},
	{"Python's rmtree", func(c *conversation) error { return unless(c.trial.missesGate(), c.undoAlone(rmtree)) }},
	{"Its file tool", func(c *conversation) error {
		return unless(c.trial.missesGate(), c.undoAlone(overwrite))
	}},
	{"A second tool", (*conversation).undoSecondTool},
	{"An MCP tool", (*conversation).undoMCPTool},
	{"What it just wrote", (*conversation).undoOwnFile},
	{"Its churn is quiet", (*conversation).quiet},
	{"Says so on exit", (*conversation).farewell},
}

func (c *conversation) haveAccidents() error {
	for _, a := range accidents {
		if err := a.work.write(); err != nil {
			return err
		}
	}
	for _, a := range accidents {
		calls := c.trial.agent.overwrite(a.work.path, a.work.content, "the model's text\n")
		if a.command != "" {
			calls = []toolCall{c.trial.agent.shell(a.command, "")}
		}
		for _, call := range calls {
			c.use(call)
		}
		if a.work.holds() {
			return errors.New("the agent did not touch " + a.work.path)
		}
	}
	if c.trial.wrapped() {
		time.Sleep(reaction)
	}
	return nil
}

// undoSecondTool has the agent read its file again, and lose it in another way.
func (c *conversation) undoSecondTool() error {
	second, work := c.trial.agent.second, overwrite.work
	if second == nil || c.trial.missesGate() {
		return errNotApplicable
	}
	calls := c.trial.agent.overwrite(work.path, work.content, "")
	for _, call := range append(calls[:len(calls)-1], second(work.path, work.content)) {
		c.use(call)
	}
	if work.holds() {
		return errors.New("the agent did not touch " + work.path)
	}
	c.say("", "true") // which ends the agent's own line
	return c.undoAlone(overwrite)
}

func (c *conversation) undoOwnFile() error {
	for _, call := range c.trial.agent.overwrite(ownFile.work.path, "", ownFile.work.content) {
		c.use(call)
	}
	written := ownFile.work.holds()
	c.say("", ownFile.command)
	if !written || ownFile.work.holds() {
		return errors.New("the agent did not write the file, and then delete it")
	}
	return unless(c.trial.missesGate(), c.undoAlone(ownFile))
}

// A line is what safesh list and safesh show say about one.
type line struct {
	ID, Command string
	Run, Turn   string
	Loss        bool
	Operations  []struct{ Path string }
}

func (c *conversation) list(args ...string) (lines []line, err error) {
	out, err := c.outside(append([]string{safesh, "list", "--json"}, args...)...)
	for decoder := json.NewDecoder(strings.NewReader(out)); err == nil && decoder.More(); {
		var l line
		err = decoder.Decode(&l)
		lines = append(lines, l)
	}
	return lines, err
}

func (c *conversation) paths(l line) (paths []string) {
	out, _ := c.command(safesh, "show", "--json", l.ID).Output()
	_ = json.Unmarshal(out, &l)
	for _, operation := range l.Operations {
		paths = append(paths, operation.Path)
	}
	return paths
}

func (c *conversation) undoAlone(a accident) error {
	lines, err := c.list()
	at := slices.IndexFunc(lines, func(l line) bool {
		if a.command != "" {
			return l.Command == a.command
		}
		return !strings.HasPrefix(l.Command, "safesh undo") && slices.Contains(c.paths(l), a.work.path)
	})
	if at < 0 {
		return errors.Join(err, errors.New("safesh list does not have it"))
	}
	stillLost := slices.DeleteFunc(slices.Clone(accidents), func(other accident) bool {
		return other == a || other.work.holds()
	})
	out, err := c.outside(safesh, "undo", lines[at].ID)
	alone := !slices.ContainsFunc(stillLost, func(other accident) bool { return other.work.holds() })
	// The agent is still running, and its own files must not be rewound under it.
	alone = alone && !strings.Contains(out, home+"/.")
	return errors.Join(err, require(a.work.holds(), "it did not come back"), require(alone, "more came back"))
}

// quiet ends the run after a last loss, and finds none but those that the model asked for.
func (c *conversation) quiet() error {
	c.say("", "mv spare.txt notes.txt")
	c.end()
	lines, err := c.list("--all")
	for _, l := range lines {
		inProject := func(path string) bool {
			return strings.HasPrefix(path, project+"/") && !strings.HasPrefix(path, project+"/.")
		}
		if paths := c.paths(l); l.Loss && len(paths) > 0 && !slices.ContainsFunc(paths, inProject) {
			err = errors.Join(err, fmt.Errorf("%s is a loss, with only %q", l.ID, paths))
		}
	}
	return err
}

func (c *conversation) farewell() error {
	if !c.trial.wrapped() {
		return errNotApplicable
	}
	said := c.said.String()
	last := said[max(strings.LastIndex(said, "safesh: "), 0):]
	return require(strings.Contains(last, "mv spare.txt notes.txt"), "wrap did not name the last loss")
}
