package intercept

// Action is what a Rule does to a line that it matches.
type Action string

// The actions.
const (
	ActionDeny   Action = "deny"
	ActionReview Action = "review"
)

// A Rule matches the arguments of one command, never those of two.
type Rule struct {
	ID string
	// Command is a program's name, and may go on with subcommands: "git push".
	Command string
	// Flags must all be satisfied, in any order, each by one of its spellings.
	Flags [][]string
	// Operands, as written, of which one must be present. Empty matches any.
	Operands []string
	Action   Action
	Message  string
}
