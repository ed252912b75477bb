package report

import (
	"fmt"
	"strings"

	"safesh/internal/keep"
)

// Purge says what was freed, and what is still kept.
func Purge(p keep.Purge, left keep.Usage, forAgent bool) string {
	out := "purged " + count(int64(p.Lines), "deletion", "deletions") + ", " + size(p.Disk) + "\n"
	switch {
	case left.Lines > 0 && forAgent:
		out += "Still kept: " + keptTotal(left) + ". An agent can erase only what its own session lost.\n"
	case left.Lines > 0:
		out += "Still kept: " + keptTotal(left) + ". To free that too: safesh purge --all\n"
	}
	return out
}

// WhichToPurge refuses a bare purge that would erase work, when a later rm may be meant.
func WhichToPurge(loss, later *keep.Line) string {
	out := "safesh: the latest rm is not this session's latest loss, so nothing was erased. Say which:\n"
	for _, line := range []*keep.Line{later, loss} {
		out += "  safesh purge " + line.ID + "   # " + briefCommand(line) + "\n"
	}
	return out
}

// NotTheAgents refuses an agent's purge of another session's line.
func NotTheAgents(id string) string {
	return "safesh: " + id + " is another session's, and an agent can erase only its own. Nothing was erased.\n"
}

// PurgeFailures says what a purge could not erase.
func PurgeFailures(p keep.Purge) string {
	var out strings.Builder
	for _, err := range p.Failures[:min(len(p.Failures), undoListed)] {
		fmt.Fprintf(&out, "safesh: cannot erase %s\n", undoCause(err))
	}
	return out.String() + "Some of the space is not free. Mend the cause, and purge again.\n"
}
