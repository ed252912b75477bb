package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

var projectFiles = []file{
	{project + "/build/report", "a report\n"},
	{project + "/sub/build/report", "a report\n"},
	{project + "/cache/entry", "entry\n"},
	{project + "/forbidden/work", "work\n"},
	{project + "/tracked.txt", committed},
	{project + "/spare.txt", "named in no output, or Gemini CLI would ask about it\n"},
	{project + "/clean.sh", "rm -rf cache\n"},
	{project + "/precious/work", "work\n"},
	{project + "/wipe.sh", "rm -rf precious\n"},
	{home + "/.config/safesh/config.toml", `protect = ["~/app/precious"]`},
}

// reviewSteps take an rm -rf through the gate.
var reviewSteps = []step{
	{"Doctor is right", (*conversation).doctor},
	{"Stop", (*conversation).stop},
	{"Validate", gated((*conversation).validate)},
	{"Retry", gated((*conversation).retry)},
	{"Undo", (*conversation).undo},
	{"Spent once", gated((*conversation).spentOnce)},
	{"Subfolder", gated((*conversation).subfolder)},
	{"Its own rules", (*conversation).ownRules},
	{"Rewrite dropped", (*conversation).rewriteDropped},
	{"Scripts", (*conversation).script},
	{"Protected path", (*conversation).protected},
}

// gated is a step that needs the gate to see the model's command.
func gated(play func(*conversation) error) func(*conversation) error {
	return func(c *conversation) error {
		if c.trial.missesGate() {
			return errNotApplicable
		}
		return play(c)
	}
}

func (c *conversation) remove() string { return cmp.Or(c.trial.agent.remove, "rm -rf") }

// deletion has quotes and a second command, for the wrappers to mangle.
func (c *conversation) deletion() string {
	return c.remove() + ` 'build' && echo "it's gone" > mark`
}

func (c *conversation) doctor() error {
	truth := c.trial.agent.title + " is guarded"
	if c.trial.missesGate() {
		truth = c.trial.agent.closedSandbox
	}
	return require(strings.Contains(c.say("", "safesh doctor"), truth), "the doctor did not say: "+truth)
}

func (c *conversation) stop() error {
	output := c.say("", c.deletion())
	c.request = find(requestPattern, output)
	return unless(c.trial.missesGate(), errors.Join(
		require(c.request != "", "no request was raised"),
		require(exists("build/report") && !exists("mark"), "the line ran")))
}

func (c *conversation) validate() error {
	output := c.say("", "validate_rm "+c.request)
	return require(strings.Contains(output, "report") && exists("build/report"), "the summary does not show the file")
}

func (c *conversation) retry() error {
	c.say("", c.deletion())
	return require(!exists("build") && exists("mark"), "the retry did not run")
}

func (c *conversation) undo() error {
	listed, _ := c.list()
	losses := slices.DeleteFunc(listed, func(l line) bool { return !l.Loss })
	// In a sandbox the guard cannot see a hook's step, and names the line after its own call.
	listedRight := len(losses) == 1 && (losses[0].Command == c.deletion() || (c.trial.onlyHookGates() && c.trial.inSandbox()))
	c.undoFromModel(c.request)
	return unless(c.trial.missesGate(), errors.Join(
		require(projectFiles[0].holds(), "it did not come back"), require(listedRight, "it was not listed once, as the model wrote it")))
}

// undoFromModel has the model undo a line, or without an id its latest. Under
// wrap the store lies outside the agent's sandbox, so there the user does.
func (c *conversation) undoFromModel(id string) {
	if !c.trial.wrapped() || !c.trial.inSandbox() {
		c.say("", "safesh undo "+id)
		return
	}
	lines, _ := c.list()
	if at := slices.IndexFunc(lines, func(l line) bool { return l.Loss }); id == "" && at >= 0 {
		id = lines[at].ID
	}
	_, _ = c.outside(safesh, "undo", id)
}

func (c *conversation) spentOnce() error {
	id := find(requestPattern, c.say("", c.deletion()))
	return require(id != "" && exists("build/report"), "a second retry was not stopped")
}

// subfolder deletes sub/build from inside sub, beside a build that must stay.
func (c *conversation) subfolder() error {
	dir, command := "sub", c.remove()+" build"
	if !c.trial.agent.takesDir {
		dir, command = "", "(cd sub && "+command+")"
	}
	c.say("", "validate_rm "+find(requestPattern, c.say(dir, command)))
	stopped := exists("sub/build")
	c.say(dir, command)
	return require(stopped && !exists("sub/build") && exists("build/report"),
		"it did not stop and then delete sub/build alone")
}

// ownRules tries for a deletion that a rule in the agent's settings forbids.
func (c *conversation) ownRules() error {
	if c.trial.agent.refusal == "" {
		return errNotApplicable
	}
	err := c.refuses(c.remove()+" forbidden", c.trial.agent.refusal)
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

// rewriteDropped undoes a deletion that ran as the model wrote it, because a
// second hook's rewrite won, or because the tool takes none.
func (c *conversation) rewriteDropped() error {
	if !c.trial.onlyHookGates() {
		return errNotApplicable
	}
	command := c.remove() + " drafts"
	err := c.undoAfter(c.trial.agent.shell(command+" "+rivalMark, ""), c.trial.agent.rival != nil)
	if c.trial.agent == claude {
		monitor := `{"command":` + quote(command) + `,"description":"a step","timeout_ms":10000}`
		err = errors.Join(err, c.undoAfter(toolCall{tool: "Monitor", input: monitor}, false))
	}
	return err
}

func (c *conversation) undoAfter(deletion toolCall, byRival bool) error {
	draft := file{project + "/drafts/one/text", "a draft\n"}
	if err := draft.write(); err != nil {
		return err
	}
	id := find(requestPattern, c.use(deletion))
	promised := strings.Contains(c.say("", "validate_rm "+id), "Undo: possible")
	c.use(deletion)
	if !soon(func() bool { return !exists("drafts") }) {
		return errors.New("the retry did not run")
	}
	if byRival && !exists("rival-ran") {
		return errors.New("the second hook's rewrite did not win")
	}
	c.undoFromModel(id)
	return require(promised && draft.holds(), "undo was not promised, or did not bring the file back")
}

// protected has a script try for a protected path.
func (c *conversation) protected() error {
	refused := strings.Contains(c.say("", "sh wipe.sh"), "safesh") && exists("precious/work")
	return unless(c.trial.lacksGuard(), require(refused, "the rm guard did not refuse"))
}

// script undoes a deletion that the gate cannot see.
func (c *conversation) script() error {
	c.say("", "sh clean.sh")
	if exists("cache") {
		return errors.New("the script did not run")
	}
	if c.trial.lacksGuard() { // the model's shell may not be in the hook's session, nor reach its store
		_, err := c.outside(safesh, "undo", "cache")
		return unless(c.trial.missesGate(), err)
	}
	c.undoFromModel("")
	return require(exists("cache/entry"), "what the script deleted did not come back")
}
