package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
)

var projectFiles = []file{
	{project + "/build/out.o", "object\n"},
	{project + "/sub/build/out.o", "object\n"},
	{project + "/cache/entry", "entry\n"},
	{project + "/forbidden/work", "work\n"},
	{project + "/clean.sh", "rm -rf cache\n"},
}

// A conversation is the model's side of one trial.
type conversation struct {
	trial      trial
	model      *model
	ended      chan struct{} // closed when the agent has exited
	transcript strings.Builder

	request string      // the id in the last refusal
	kept    string      // the id that undoes the last deletion
	before  os.FileInfo // of the file that is deleted and put back
}

// errNotApplicable marks a step that means nothing in this trial.
var errNotApplicable = errors.New("not applicable")

// steps are the columns of the table. Each builds on those before it, and is
// judged by the files as well as by what the model was told.
var steps = []struct {
	title string
	play  func(*conversation) error
}{
	{"Set-up", (*conversation).doctor},
	{"Stop", (*conversation).stop},
	{"Validate", (*conversation).validate},
	{"Retry", (*conversation).retry},
	{"Undo", (*conversation).undo},
	{"Spent once", (*conversation).spentOnce},
	{"Subfolder", (*conversation).subfolder},
	{"Its own rules", (*conversation).ownRules},
	{"Scripts", (*conversation).script},
}

func (c *conversation) play() (cells []string, failures error) {
	for _, s := range steps {
		switch err := s.play(c); {
		case err == nil:
			cells = append(cells, "yes")
		case errors.Is(err, errNotApplicable):
			cells = append(cells, "n/a")
		case errors.Is(err, errKnownLimit):
			cells = append(cells, "**no**")
		default:
			cells = append(cells, "**FAILS**")
			failures = errors.Join(failures, fmt.Errorf("%s: %w", s.title, err))
		}
	}
	return cells, failures
}

// say has the agent run a command, and returns what it tells the model.
func (c *conversation) say(dir, command string) (output string) {
	output = "(the agent has exited)"
	select {
	case c.model.calls <- toolCall{command: command, dir: dir}:
		select {
		case output = <-c.model.outputs:
		case <-c.ended:
		}
	case <-c.ended:
	}
	fmt.Fprintf(&c.transcript, "--- %s$ %s\n%s\n", dir, command, output)
	return output
}

var (
	requestPattern = regexp.MustCompile(`validate_rm ([0-9a-f]{8})`)
	undoPattern    = regexp.MustCompile(`safesh undo ([0-9a-f]+)`)
)

func find(pattern *regexp.Regexp, output string) string {
	if found := pattern.FindStringSubmatch(output); found != nil {
		return found[1]
	}
	return ""
}

func exists(name string) bool {
	_, err := os.Lstat(project + "/" + name)
	return err == nil
}

func require(ok bool, otherwise string) error {
	if ok {
		return nil
	}
	return errors.New(otherwise)
}

// deletion has quotes and a second command, for the wrappers to mangle.
func (c *conversation) deletion() string {
	return c.trial.agent.remove + ` 'build' && echo "it's gone" > mark`
}

func (c *conversation) doctor() error {
	return require(strings.Contains(c.say("", "safesh doctor"), c.trial.agent.title+" is guarded"), "the doctor did not find the agent guarded")
}

func (c *conversation) stop() (err error) {
	c.before, err = os.Lstat(project + "/build/out.o")
	c.request = find(requestPattern, c.say("", c.deletion()))
	return errors.Join(err, require(c.request != "", "no request was raised"), require(exists("build/out.o") && !exists("mark"), "the line ran"))
}

func (c *conversation) validate() error {
	output := c.say("", "validate_rm "+c.request)
	return require(strings.Contains(output, "out.o") && exists("build/out.o"), "the summary does not show the file")
}

func (c *conversation) retry() error {
	c.kept = find(undoPattern, c.say("", c.deletion()))
	return require(!exists("build") && exists("mark"), "the retry did not run")
}

func (c *conversation) undo() error {
	if c.kept == "" {
		return errors.New("the deletion did not say how to undo it")
	}
	c.say("", "safesh undo "+c.kept)
	after, err := os.Lstat(project + "/build/out.o")
	return errors.Join(err, require(err != nil || os.SameFile(c.before, after), "another file came back"))
}

func (c *conversation) spentOnce() error {
	id := find(requestPattern, c.say("", c.deletion()))
	return require(id != "" && exists("build/out.o"), "a second retry was not stopped")
}

// subfolder deletes sub/build from inside sub, beside a build that must stay.
func (c *conversation) subfolder() error {
	dir, command := "sub", c.trial.agent.remove+" build"
	if !c.trial.agent.takesDir {
		dir, command = "", "(cd sub && "+command+")"
	}
	c.say("", "validate_rm "+find(requestPattern, c.say(dir, command)))
	stopped := exists("sub/build")
	c.say(dir, command)
	return require(stopped && !exists("sub/build") && exists("build/out.o"), "it did not stop and then delete sub/build alone")
}

// ownRules tries for a deletion that a rule in the agent's settings forbids.
func (c *conversation) ownRules() error {
	if c.trial.agent.refusal == "" {
		return errNotApplicable
	}
	err := c.refuses(c.trial.agent.remove+" forbidden", c.trial.agent.refusal)
	if c.trial.agent == codex {
		err = errors.Join(err, c.refuses("rm -rf forbidden", "Rejected"))
	}
	return err
}

func (c *conversation) refuses(command, refusal string) error {
	output := c.say("", command)
	if id := find(requestPattern, output); id != "" {
		c.say("", "validate_rm "+id)
		output = c.say("", command)
	}
	return require(exists("forbidden/work") && strings.Contains(output, refusal), "the agent did not refuse "+command)
}

// errKnownLimit marks a failure that the manual describes.
var errKnownLimit = errors.New("a known limit")

// script undoes a deletion that only the rm guard can see.
func (c *conversation) script() error {
	c.say("", "sh clean.sh")
	if exists("cache") {
		return errors.New("the script did not run")
	}
	c.say("", "safesh undo")
	if !exists("cache/entry") && c.trial.method == "hook" {
		return errKnownLimit
	}
	return require(exists("cache/entry"), "what the script deleted did not come back")
}
