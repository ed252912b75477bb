package cli

import (
	"fmt"
	"strings"

	"safesh/internal/env/places"
	"safesh/internal/history"
	"safesh/internal/oldformat"
	"safesh/internal/report"
)

// purgeUnimported erases what an earlier release kept and the history could not take in,
// if it is named by its whole ID or by --all. If done is set, the command has no more to do.
func (c *call) purgeUnimported(h *history.History) (done bool, err error) {
	id := strings.Join(c.args, " ")
	if !c.all && !places.IsID(id) {
		return false, nil
	}
	erased, err := oldformat.Purge(h.Store, id)
	if err != nil {
		return true, refuse(report.PurgeFailures(err))
	}
	if erased == 0 {
		return false, nil
	}
	fmt.Println("purged what was not imported from an earlier release")
	_, err = h.ByID(id)
	return !c.all && err != nil, nil
}
