package shell

import (
	"errors"
	"io"
	"os"
	"strconv"
	"strings"

	"safesh/approval"
	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/run"
	"safesh/internal/text"
	"safesh/shell/internal/bashcode"
	"safesh/shell/internal/inherit"
	"safesh/shell/internal/invoke"
	"safesh/shell/internal/judge"
)

// lateGateVar tells a safesh that bash is calling it back about the line of
// -i -c. It holds whether to ask, a colon, and the descriptor with the line.
const lateGateVar = "SAFESH_LATE_GATE"

// runInteractiveCommand is `safesh -i -c LINE`. What the line means depends on
// the aliases of the rc file, so bash starts first, without the line, and gets
// it only from the gate.
func runInteractiveCommand(in *invoke.Invocation, gate *approval.Gate) int {
	fd, err := inherit.Text(in.Operands[0])
	if err != nil {
		return invoke.Fail(err, invoke.StatusCannotRun)
	}
	dir := state.LiveDir()
	reading := run.Read(in.Operands[0], dir, nil, os.Getenv, nil)
	env := invoke.NewEnvironment(in, gate.Session, places.Begin("", reading.Command, dir))
	value := strconv.FormatBool(gate.Ask) + ":" + strconv.Itoa(fd)
	code := bashcode.Script("admit",
		"@SAFESH@", text.Quote(invoke.Self()), "@LATE_VALUE@", value, "@STEERING@", bashcode.SteeringWords())
	env.ExportFunction(code, "__safesh_admit")
	return runLine(in, bashcode.LateNeeds.Check()+bashcode.Fragment("late_line", "@FD@", strconv.Itoa(fd)), env, reading)
}

// runLateGate answers __safesh_admit: it prints what bash is to run.
func runLateGate(value string, args []string, gate *approval.Gate) int {
	ask, number, _ := strings.Cut(value, ":")
	gate.Ask = gate.Ask || ask == "true"
	fd, err := strconv.Atoi(number)
	fields := bashcode.Fields{Rest: args}
	rc := judge.ReadScope(state.LiveDir(), &fields)
	rc.Vars = append(os.Environ(), rc.Vars...)
	var typed []byte
	if err == nil {
		typed, err = io.ReadAll(os.NewFile(uintptr(fd), "line"))
	}
	if err != nil || fields.Short {
		return invoke.Fail(errors.New(lateGateVar+" is set, but not by safesh: unset it"), invoke.StatusUsage)
	}

	cmd := rc.Expand(string(typed))
	verdict := cmd.Clear(gate, gate.AdmitWrapped, rc.Line(cmd.Seen), judge.Standard())
	if verdict.Status != 0 {
		return verdict.Status
	}
	if verdict.Expanded {
		verdict.Run = bashcode.Fragment("no_aliases") + "\n" + verdict.Run
	}
	// The line began when bash did, and the safesh above will mark its end.
	if begun, ok := state.CurrentOrigin(); ok {
		begun.Dir = verdict.Origin.Dir
		begun.Review = verdict.Origin.Review
		verdict.Origin = begun
	}
	if _, err := os.Stdout.WriteString(state.OriginVar + "=" + text.Quote(verdict.Origin.String()) + "; " + verdict.Run); err != nil {
		return invoke.Fail(err, invoke.StatusCannotRun)
	}
	return 0
}
