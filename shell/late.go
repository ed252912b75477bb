package shell

import (
	"errors"
	"io"
	"os"
	"strconv"
	"strings"

	"safesh/approval"
	"safesh/internal/cover"
	"safesh/internal/places"
	"safesh/internal/state"
	"safesh/internal/text"
)

// lateGateVar tells a safesh that bash is calling it back about the line of
// -i -c. It holds whether to ask, a colon, and the descriptor with the line.
const lateGateVar = "SAFESH_LATE_GATE"

// runInteractiveCommand is `safesh -i -c LINE`. What the line means depends on
// the aliases of the rc file, so bash starts first, without the line, and gets
// it only from the gate.
func runInteractiveCommand(in *invocation, gate *approval.Gate) int {
	fd, err := inheritedText(in.operands[0])
	if err != nil {
		return fail(err, statusCannotRun)
	}
	dir := state.LiveDir()
	reading := cover.Read(in.operands[0], dir, nil, os.Getenv)
	env := newEnvironment(in, gate.Session, places.Begin("", reading.Command, dir))
	value := strconv.FormatBool(gate.Ask) + ":" + strconv.Itoa(fd)
	code := script("admit", "@SAFESH@", text.Quote(self()), "@LATE_VALUE@", value, "@STEERING@", steeringWords())
	env.exportFunction(code, "__safesh_admit")
	return in.runLine(lateNeeds.check()+fragment("late_line", "@FD@", strconv.Itoa(fd)), env, reading, false)
}

// runLateGate answers __safesh_admit: it prints what bash is to run.
func runLateGate(value string, args []string, gate *approval.Gate) int {
	ask, number, _ := strings.Cut(value, ":")
	gate.Ask = gate.Ask || ask == "true"
	fd, err := strconv.Atoi(number)
	fields := fieldReader{rest: args}
	live := shellState{dir: state.LiveDir(), options: strings.Split(fields.one(), ":")}
	live.aliases = fields.table()
	live.args = fields.take(fields.number())
	live.vars = append(os.Environ(), fields.rest...)
	var typed []byte
	if err == nil {
		typed, err = io.ReadAll(os.NewFile(uintptr(fd), "line"))
	}
	if err != nil || fields.short {
		return fail(errors.New(lateGateVar+" is set, but not by safesh: unset it"), statusUsage)
	}

	cmd := live.expand(string(typed))
	verdict := cmd.clear(gate, gate.AdmitWrapped, live.line(cmd.seen), standardStreams{})
	if verdict.status != 0 {
		return verdict.status
	}
	if verdict.expanded {
		verdict.run = fragment("no_aliases") + "\n" + verdict.run
	}
	// The line began when bash did, and the safesh above will mark its end.
	if begun, ok := state.CurrentOrigin(); ok {
		begun.Dir, begun.Review = verdict.origin.Dir, verdict.origin.Review
		verdict.origin = begun
	}
	if _, err := os.Stdout.WriteString(state.OriginVar + "=" + text.Quote(verdict.origin.String()) + "; " + verdict.run); err != nil {
		return fail(err, statusCannotRun)
	}
	return 0
}
