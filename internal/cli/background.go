package cli

import (
	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/monitor"
	"safesh/internal/run"
	"safesh/internal/store"
)

// runMonitor is the process that follows a large project. Nobody hears it.
func runMonitor(argv []string) int {
	if len(argv) != 3 {
		return statusUsage
	}
	if (monitor.Monitor{Store: argv[1], Project: argv[2]}).Serve() != nil {
		return 1
	}
	return 0
}

// runSweep is the background process that tidies the store.
func runSweep(argv []string) int {
	if len(argv) < 3 {
		return statusUsage
	}
	user := places.Own()
	user.StateDir = argv[1]
	run.Sweep(store.Open(places.Resolve(user, state.Origin{Dir: argv[2]}, "")))
	return 0
}

// runProbe is the process that finds out whether a mount answers.
func runProbe(argv []string) int {
	if len(argv) != 2 || store.Probe(argv[1]) != nil {
		return 1
	}
	return 0
}
