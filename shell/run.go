package shell

import (
	"syscall"

	"safesh/internal/parent"
	"safesh/internal/run"
	"safesh/shell/internal/invoke"
)

// A starter runs bash, as a child or in this process's place.
type starter func(argv []string) (pid int, err error)

// A launcher starts a line's bash. standIns are the programs that stand in for its file tools.
type launcher func(start starter, standIns []run.StandIn) (pid int, err error)

// runBash sees one line through, from -c or a file. Where there is nothing to keep or to
// tell, safesh becomes that bash.
func runBash(in *invoke.Invocation, env *invoke.Environment, line *run.Reading, harmless bool, launch launcher) int {
	var runner *run.Runner
	if !harmless {
		runner = run.ForLine(env.Origin, string(env.Session), line)
	}
	if harmless || !runner.NeedsParent() {
		_, err := launch(func(argv []string) (int, error) { return 0, syscall.Exec(in.Bash, argv, env.Environment) }, nil)
		return invoke.FailToStart(in.Bash, err)
	}
	stopQuitting := parent.QuitQuietly() // the checkpoint before the line may take long
	asChild := func(argv []string) (int, error) {
		stopQuitting()
		return parent.Program{Path: in.Bash, Argv: argv, Env: env.Environment, Leads: line.LeadsGroup()}.Start()
	}
	status, err := runner.Run(line, func(standIns []run.StandIn) (int, error) { return launch(asChild, standIns) })
	if err != nil {
		return invoke.FailToStart(in.Bash, err)
	}
	return status
}
