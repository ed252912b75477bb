package intercept

import (
	"safesh/internal/agents"
	"safesh/internal/aside"
)

// These are embedded in the public types, to which they add no exported name.
type (
	shellNotes       = aside.Box[aside.Shell]
	analysisNotes    = aside.Box[aside.Analysis]
	callNotes        = aside.Box[aside.Call]
	wordNotes        = aside.Box[aside.Word]
	rmNotes          = aside.Box[aside.Rm]
	replacementNotes = aside.Box[aside.Replacement]
	envelopeShape    = aside.Box[agents.Wrapper]
)

// Only aside.Of reaches the fields, which the check for unused code cannot see.
var (
	_ = Shell{}.shellNotes
	_ = Analysis{}.analysisNotes
	_ = Call{}.callNotes
	_ = Word{}.wordNotes
	_ = Rm{}.rmNotes
	_ = Replacement{}.replacementNotes
	_ = Envelope{}.envelopeShape
)
