package agent

import (
	"os"
	"os/exec"

	"safesh/approval"
	"safesh/internal/agents"
	"safesh/internal/aside"
	"safesh/internal/config"
	"safesh/internal/setup"
	"safesh/internal/state"
	"safesh/internal/text"
)

// probePattern names an empty folder that lasts for one verdict.
const probePattern = ".safesh-trial-*"

// A Diagnosis says whether the command that asked for it was guarded.
type Diagnosis struct {
	// Agent is the agent that ran the command, or nil.
	Agent   *Agent
	Session approval.Session
	// Method is how the command came through safesh, or "" if it did not.
	Method Method
	// Bypass names a program that safesh started, and that runs commands itself.
	Bypass string
	// SetUp is set if the agent's settings already name this safesh.
	SetUp bool

	// Probe is the gate's verdict on the deletion of a folder made for the purpose.
	Probe    approval.Verdict
	ProbeErr error
	// Requests is where requests are stored.
	Requests    string
	RequestsErr error
	// SettingsErr is the fault in a settings file.
	SettingsErr error
	// Unguarded lists the names that do not lead to safesh on PATH.
	Unguarded []string
	// UndoErr says why a deletion here would not be kept.
	UndoErr error
	setUps
}

// setUps says how the agent that asked is set up, or else each one that is.
type setUps = aside.Box[[]setup.Status]

// Only aside.Of reaches the field, which the check for unused code cannot see.
var _ = Diagnosis{}.setUps

// Guarded reports whether a deletion would be stopped, and could be approved.
func (d Diagnosis) Guarded() bool {
	stops := d.Method != "" && d.ProbeErr == nil && d.Probe != approval.Allow
	return stops && d.RequestsErr == nil && d.SettingsErr == nil
}

// DiagnoseShell examines the shell that started this process.
func DiagnoseShell(gate *approval.Gate, keeper approval.Keeper, dir string) Diagnosis {
	d := Diagnosis{Agent: Named(gate.Session.Agent()), Session: gate.Session}
	d.inspect(dir)
	// An agent that was merely started from safesh passes the variables on too.
	// But then its conversation is not in the session yet, and it has them itself.
	if _, inherited := state.CurrentOrigin(); inherited {
		var bypassed bool
		if d.Bypass, bypassed = approval.Bypass(); !bypassed && string(gate.Session) == os.Getenv(approval.SessionVar) {
			d.Method = ByShell
		}
	}
	if d.Method == "" {
		d.SetUp = d.Agent != nil && (*aside.Of(&d))[0].SetUp()
		return d
	}
	for _, name := range []string{"rm", "validate_rm"} {
		if !guardComesFirst(name) {
			d.Unguarded = append(d.Unguarded, name)
		}
	}
	d.examine(gate, keeper, approval.Line{Dir: dir, Env: os.Environ()})
	return d
}

// DiagnoseHook answers for a command that has reached the agent's hook, which
// is itself the proof that the hook is on.
func (a *Agent) DiagnoseHook(gate *approval.Gate, keeper approval.Keeper, event *Event) Diagnosis {
	d := Diagnosis{Agent: a, Session: gate.Session, Method: ByHook}
	d.inspect(event.Line.Dir)
	d.examine(gate, keeper, event.Line)
	return d
}

func (d *Diagnosis) examine(gate *approval.Gate, keeper approval.Keeper, line approval.Line) {
	settings := config.Load(line.Dir)
	d.SettingsErr = settings.Fault
	d.Requests, d.RequestsErr = state.RequestDir(line.Dir)
	probe, err := os.MkdirTemp(line.Dir, probePattern)
	if err != nil {
		probe, err = os.MkdirTemp("", probePattern)
	}
	if d.ProbeErr = err; err != nil {
		return
	}
	defer os.Remove(probe)
	line.Text = "rm -rf " + text.Quote(probe)
	decision := gate.Check(line)
	d.Probe, d.UndoErr = decision.Verdict, keeper.Forecast(settings, decision.Roots, 0)
}

func (d *Diagnosis) inspect(dir string) {
	statuses := aside.Of(d)
	if asking := agents.Named(d.Session.Agent()); asking != nil {
		*statuses = []setup.Status{setup.Inspect(asking, dir)}
		return
	}
	for _, a := range agents.All() {
		if status := setup.Inspect(a, dir); status.SetUp() {
			*statuses = append(*statuses, status)
		}
	}
}

// guardComesFirst reports whether a script that runs name gets safesh.
func guardComesFirst(name string) bool {
	path, err := exec.LookPath(name)
	return err == nil && state.IsSafesh(path)
}
