package cli

import (
	"fmt"

	"safesh/agent"
	"safesh/internal/report"
	"safesh/internal/state"
	"safesh/undo"
)

func init() {
	commands = append(commands, command{
		name:    "doctor",
		summary: "Prove that the shell that runs this command is guarded, or say what to fix.",
		run:     runDoctor,
	})
}

func runDoctor(c command, args []string) int {
	if _, status, ok := c.parse(c.flags(), args, 0, 0); !ok {
		return status
	}
	diagnosis := agent.DiagnoseShell(newGate(), undo.Keeper{}, state.WorkDir())
	fmt.Print(report.Diagnosis(diagnosis))
	if !diagnosis.Guarded() {
		return 1
	}
	return 0
}
