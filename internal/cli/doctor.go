package cli

import (
	"fmt"

	"safesh/internal/agent/doctor"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/report"
	"safesh/internal/run"
)

func runDoctor(c command, args []string) int {
	if _, status, ok := c.parse(c.flags(), args, 0, 0); !ok {
		return status
	}
	diagnosis := doctor.Shell(newGate(), state.WorkDir())
	wrapped := run.UnderWrap()
	fmt.Print(report.Diagnosis(diagnosis, wrapped))
	store := openStore()
	if wrapped && !store.Writable() {
		fmt.Print(report.StoreOutside)
	} else {
		fmt.Print(report.Storage(store.Try(fsx.Physical(store.Dir), nil)))
		store.Release()
	}
	fmt.Print(report.Watch(run.Status(store.Dir)))
	if !diagnosis.Guarded() {
		return 1
	}
	return 0
}
