package cli

import (
	"fmt"

	"safesh/internal/cover"
	"safesh/internal/doctor"
	"safesh/internal/fsx"
	"safesh/internal/keep"
	"safesh/internal/report"
	"safesh/internal/state"
)

func runDoctor(c command, args []string) int {
	if _, status, ok := c.parse(c.flags(), args, 0, 0); !ok {
		return status
	}
	diagnosis := doctor.Shell(newGate(), state.WorkDir())
	wrapped := cover.UnderWrap()
	fmt.Print(report.Diagnosis(diagnosis, wrapped))
	store := openStore()
	if wrapped && !store.Writable() {
		fmt.Print(report.StoreOutside)
	} else {
		trial := store.Record(keep.Typed)
		fmt.Print(report.Storage(trial.Try(fsx.Physical(store.Dir))))
		trial.Close()
	}
	fmt.Print(report.Watch(cover.Status(store.Dir)))
	if !diagnosis.Guarded() {
		return 1
	}
	return 0
}
