package cli

import (
	"fmt"

	"safesh/agent"
	"safesh/internal/report"
	"safesh/internal/state"
	"safesh/undo"
)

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
