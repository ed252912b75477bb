package approval

import "safesh/internal/aside"

// These are embedded in the public types, to which they add no exported name.
type (
	gateNotes     = aside.Ref[aside.Gate]
	decisionNotes = aside.Box[aside.Decision]
	denialNotes   = aside.Box[aside.Denial]
	summaryNotes  = aside.Box[aside.Summary]
	grantNotes    = aside.Box[aside.Grant]
)

// Only aside.Of reaches the fields, which the check for unused code cannot see.
var (
	_ = Decision{}.decisionNotes
	_ = Denial{}.denialNotes
	_ = Summary{}.summaryNotes
	_ = Grant{}.grantNotes
)

func (g *Gate) notes() aside.Gate { return aside.Read(g.gateNotes) }
