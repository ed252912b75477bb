package shell

import (
	"safesh/internal/cover"
	"safesh/internal/parent"
)

// A starter runs bash, as a child or in this process's place.
type starter func(argv []string) (pid int, err error)

// run sees one line through, from -c or a file. launch starts its bash, and is given
// the programs that stand in for its file tools. Where there is nothing to keep or to
// tell, safesh becomes that bash.
func (in *invocation) run(env *environment, line *cover.Reading, harmless, deletes bool, launch func(starter, []string) (int, error)) int {
	program := func(argv []string) parent.Program {
		return parent.Program{Path: in.bash, Argv: argv, Env: env.Environment}
	}
	var c *cover.Cover
	if !harmless {
		c = cover.ForLine(env.origin, string(env.session), line)
	}
	if harmless || !c.NeedsParent(line, deletes) {
		_, err := launch(func(argv []string) (int, error) { return 0, program(argv).Exec() }, nil)
		return failToStart(in.bash, err)
	}
	status, err := c.Run(line, func(standIns []string) (int, error) {
		return launch(func(argv []string) (int, error) {
			child := program(argv)
			child.Leads = line.LeadsGroup()
			return child.Start()
		}, standIns)
	})
	if err != nil {
		return failToStart(in.bash, err)
	}
	return status
}
