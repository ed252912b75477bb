package cli

import (
	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/monitor"
	"safesh/internal/run"
	"safesh/internal/store"
)

// runBackground is a process that safesh starts for itself. Nobody hears it.
func runBackground(role string, args []string) int {
	var err error
	switch {
	case role == monitor.Name && len(args) == 2: // follows a large project
		err = monitor.Monitor{Store: args[0], Project: args[1]}.Serve()
	case role == store.ProbeName && len(args) == 1: // finds out whether a mount answers
		err = store.Probe(args[0])
	case role == store.SweepName && len(args) >= 2: // tidies the store
		user := places.Own()
		user.StateDir = args[0]
		run.Sweep(store.Open(places.Resolve(user, state.Origin{Dir: args[1]}, "")))
	default:
		return statusUsage
	}
	if err != nil {
		return 1
	}
	return 0
}
