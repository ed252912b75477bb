package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"safesh/internal/agent/doctor"
	"safesh/internal/env/state"
	"safesh/internal/report"
	"safesh/internal/run"
	"safesh/shell/hooks"
)

func runDoctor(*call) error {
	diagnosis := doctor.Shell(newGate(), state.WorkDir())
	watch := run.Status(state.WorkDir())
	watch.AtHookedShell = diagnosis.Method == doctor.ByPrompt
	diagnosis.Cover.Watched = watch.Running
	diagnosis.Cover.ToolsWatched = diagnosis.Method == doctor.ByShell && watch.Off == nil && watch.Refused == nil
	if shell := hooks.Named(filepath.Base(os.Getenv("SHELL"))); shell != nil && diagnosis.Method == "" {
		diagnosis.OwnShell = shell.Name
		diagnosis.IsOwnShellSetUp = shell.IsSetUp()
	}
	wrapped := run.UnderWrap()
	fmt.Print(report.Diagnosis(diagnosis, wrapped))
	store := openStore()
	if wrapped && !store.Writable() {
		fmt.Print(report.StoreOutside)
	} else {
		fmt.Print(report.Storage(store.Try(store.RealDir(), nil)))
		store.Release()
	}
	fmt.Print(report.Watch(watch))
	if !diagnosis.Guarded() {
		return errReported
	}
	return nil
}
