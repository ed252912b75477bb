package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

// A conversation is the model's side of one trial.
type conversation struct {
	trial      trial
	model      *model
	ended      chan struct{} // closed when the agent has exited
	exit       error         // how it exited
	transcript strings.Builder
	said       strings.Builder // what the agent has printed
	// command prepares a program to run in the project, with the user's environment.
	command func(argv ...string) *exec.Cmd

	start   state  // of the project, before a whole run
	request string // the id in the last refusal
}

var (
	// errNotApplicable marks a step that means nothing in this trial.
	errNotApplicable = errors.New("not applicable")
	// errKnownLimit marks a failure that the manual describes.
	errKnownLimit = errors.New("a known limit")
)

// A step is a column of a table. Each builds on those before it, and is judged
// by the files as well as by what the model was told.
type step struct {
	title string
	play  func(*conversation) error
}

// A table has a row for each trial that is a whole run, or for each that is not.
type table struct {
	steps      []step
	ofWholeRun bool
}

var tables = []table{{reviewSteps, false}, {lossSteps, false}, {runSteps, true}}

func (c *conversation) play(steps []step) (cells []string, failures error) {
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

// unless returns err, or errKnownLimit in its place if the manual says so.
func unless(known bool, err error) error {
	if known && err != nil {
		return errKnownLimit
	}
	return err
}

// say has the agent run a command, and returns what it tells the model.
func (c *conversation) say(dir, command string) string {
	return c.use(c.trial.agent.shell(command, dir))
}

// use has the agent use a tool.
func (c *conversation) use(call toolCall) (output string) {
	output = "(the agent has exited)"
	select {
	case c.model.calls <- call:
		select {
		case output = <-c.model.outputs:
		case <-c.ended:
		}
	case <-c.ended:
	}
	fmt.Fprintf(&c.transcript, "--- %s %s\n%s\n", call.tool, call.input, output)
	return output
}

var requestPattern = regexp.MustCompile(`validate_rm ([0-9a-f]{8})`)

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

// soon reports whether something comes true within a few seconds.
func soon(holds func() bool) bool {
	for deadline := time.Now().Add(8 * time.Second); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func require(ok bool, otherwise string) error {
	if ok {
		return nil
	}
	return errors.New(otherwise)
}
