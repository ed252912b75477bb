package cli

import (
	"fmt"
	"os"

	"safesh/internal/env/places"
	"safesh/internal/history"
	"safesh/internal/oldformat"
	"safesh/internal/report"
	"safesh/internal/store"
)

// purgeUnimported erases what an earlier release kept and the history could not take in,
// if it is named by its whole ID or by --all. If done is set, the command has no more to do.
func purgeUnimported(h *history.History, operands []string, all bool) (status int, done bool) {
	var id string
	if len(operands) == 1 && places.IsID(operands[0]) {
		id = operands[0]
	} else if !all {
		return 0, false
	}
	erased, err := oldformat.Purge(h.Store, id)
	if err != nil {
		fmt.Fprint(os.Stderr, report.PurgeFailures(store.Purge{Failures: []error{err}}))
		return 1, true
	}
	if erased == 0 {
		return 0, false
	}
	fmt.Println("purged what was not imported from an earlier release")
	_, err = h.ByID(id)
	return 0, !all && err != nil
}
