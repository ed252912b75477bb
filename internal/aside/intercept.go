package aside

// Shell goes with an intercept.Shell.
type Shell struct {
	// Argv, if it is set, holds the arguments of an rm that has been started. The
	// line's text is then not read.
	Argv []string
}

// Analysis goes with an intercept.Analysis.
type Analysis struct {
	// MatchedOutside is set if a rule may have matched a command that runs on another
	// machine, or through a program such as sudo.
	MatchedOutside bool
	// MatchedIndirectly is set if the line's own shell may not be the one that finds
	// such a command on its PATH.
	MatchedIndirectly bool
}

// Rm goes with an intercept.Rm.
type Rm struct {
	// Unknown is set if an option is not one of GNU rm's. Another rm may take it.
	Unknown bool
}

// Call goes with an intercept.Call.
type Call struct {
	// Preceded is set if a part of the line that may change files runs first.
	Preceded bool
	// BehindWorker is set if such a part is a wrapper in the call's own command, as
	// uv run is. No check can stand between the two.
	BehindWorker bool
	// Steerable is OnPath, except that the line may have added to PATH or run code
	// unseen. Such a call reaches the guard if it names it by its path.
	Steerable bool
	// Sourced is set if a file of variables is read first. Few of those change which rm
	// PATH leads to, so OnPath holds, but the guard's path is surer.
	Sourced bool
	// Mounted is set for a container's call that reaches local files through a
	// bind mount. Its operands are the local paths, which are not in the line.
	Mounted bool
	// Prose is set if the call stands in what is probably meant as text.
	Prose bool
	// Unfolds is set if the construct around the call can be written more
	// plainly, whatever the operands are.
	Unfolds bool
}

// Word goes with an intercept.Word.
type Word struct {
	// Verbatim is the start of the word up to the end of the name that has its
	// first expansion or braces, as if they were plain text. Quoted is the whole
	// word with that start in quotes, or "" if more expansions follow.
	Verbatim, Quoted string
	// Unquoted is set if only quotes are missing to make the word Scratch.
	Unquoted bool
}

// Replacement goes with an intercept.Replacement.
type Replacement struct {
	// NameOnly leaves all the arguments as they are, whatever hides their values.
	NameOnly bool
	// Written are the operands that stay as they are, in front of the roots.
	Written []int
	// Check is a command that must succeed for the call to run, or else the call
	// fails with status 77. It is also given the Checked operands, as bash
	// expands them by then.
	Check   []string
	Checked []int
	// Recheck is like Check, but runs after a call that has succeeded.
	Recheck []string
}
