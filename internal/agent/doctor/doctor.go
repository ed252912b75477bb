// Package doctor finds out whether the command that asks came through safesh, and
// whether a deletion by it would be stopped and kept.
package doctor

import (
	"os"
	"strconv"

	"safesh/approval"
	"safesh/internal/agent/agents"
	"safesh/internal/agent/setup"
	"safesh/internal/config"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/store"
	"safesh/internal/text"
)

// hookLostVar has the process ID of a bash that begins lines, but whose PROMPT_COMMAND no longer ends them.
const hookLostVar = "SAFESH_HOOK_LOST"

// A Method is a way to put safesh between an agent and its commands.
type Method string

// The methods.
const (
	// ByShell makes safesh the agent's shell, with the rm guard under it.
	ByShell Method = "shell"
	// ByHook has the agent show each command to safesh before it runs it.
	ByHook Method = "hook"
	// ByPrompt is the hook of `safesh init`, in the user's own shell.
	ByPrompt Method = "typed line"
)

// A Diagnosis says whether the command that asked for it was guarded.
type Diagnosis struct {
	Session session.ID
	// Method is how the command came through safesh, or "" if it did not.
	Method Method
	// IsHookLost is set if the Method is ByPrompt, and the lines run together in one step.
	IsHookLost bool
	// Bypass names a program that safesh started, and that runs commands itself.
	Bypass string
	Cover  Cover
	// OwnShell is the user's, if it can have a hook, and IsOwnShellSetUp says whether it would load that.
	OwnShell        string
	IsOwnShellSetUp bool
	// SetUps says how the agent that asked is set up, or else each one that is.
	SetUps []setup.Status

	// Probe is the gate's verdict on the deletion of a folder made for the purpose.
	Probe    approval.Verdict
	ProbeErr error
	// Requests is where requests are stored.
	Requests    string
	RequestsErr error
	// SettingsErr is the fault in a settings file.
	SettingsErr error
	// Ignored has the settings of a project's file that do not count.
	Ignored []*config.Fault
	// Unguarded lists the names that do not lead to safesh on PATH.
	Unguarded []string
	// UndoErr says why a deletion here would not be kept.
	UndoErr error
}

// Guarded reports whether a deletion would be stopped, and could be approved.
func (d Diagnosis) Guarded() bool {
	stops := d.Method != "" && d.ProbeErr == nil && d.Probe != approval.Allow
	isBroken := d.IsHookLost || d.RequestsErr != nil || d.SettingsErr != nil
	return stops && !isBroken
}

// Shell examines the shell that started this process.
func Shell(gate *approval.Gate, dir string) Diagnosis {
	d := Diagnosis{Session: gate.Session, SetUps: setUps(gate.Session, dir), Cover: coverOf(dir)}
	origin, inherited := state.CurrentOrigin()
	if !inherited {
		return d
	}
	// An agent that was merely started from safesh passes the variables on too.
	// But then its conversation is not in the session yet, and it has them itself.
	var bypassed bool
	d.Bypass, bypassed = session.Bypass()
	if bypassed || string(gate.Session) != os.Getenv(session.Var) {
		return d
	}
	d.Method = ByShell
	if approval.IsHooked(origin) {
		d.Method = ByPrompt
		d.IsHookLost = os.Getenv(hookLostVar) == strconv.Itoa(origin.Owner)
	}
	for _, name := range []string{"rm", "validate_rm"} {
		if !state.LeadsToSafesh(name) {
			d.Unguarded = append(d.Unguarded, name)
		}
	}
	d.examine(gate, approval.Input{Dir: dir, Env: os.Environ()})
	return d
}

// Hook answers for a command that has reached the agent's hook, which
// is itself the proof that the hook is on.
func Hook(gate *approval.Gate, line approval.Input) Diagnosis {
	d := Diagnosis{Session: gate.Session, Method: ByHook, SetUps: setUps(gate.Session, line.Dir), Cover: coverOf(line.Dir)}
	d.examine(gate, line)
	return d
}

func (d *Diagnosis) examine(gate *approval.Gate, line approval.Input) {
	settings := config.Load(line.Dir)
	d.SettingsErr = settings.Fault
	d.Ignored = settings.Ignored
	d.Requests, d.RequestsErr = state.RequestDir(line.Dir)
	probe, err := os.MkdirTemp(line.Dir, store.TrialStem)
	if err != nil {
		probe, err = os.MkdirTemp("", store.TrialStem)
	}
	d.ProbeErr = err
	if err != nil {
		return
	}
	defer os.Remove(probe)
	line.Text = "rm -rf " + text.Quote(probe)
	decision := gate.Check(line)
	d.Probe = decision.Verdict
	d.UndoErr = gate.Keeper.Forecast(settings, decision.Roots, 0)
}

func setUps(id session.ID, dir string) (statuses []setup.Status) {
	if asking := id.Agent(); asking != nil {
		return []setup.Status{setup.Inspect(asking, dir)}
	}
	for _, a := range agents.All() {
		if status := setup.Inspect(a, dir); status.SetUp() {
			statuses = append(statuses, status)
		}
	}
	return statuses
}
