package agents

// A Server is a background process that an agent shares between its runs, and that
// runs the commands and tools of each. One that an earlier run has left is under no watch.
type Server struct {
	// Variable, when it is set to Local, has a run do its own work.
	Variable, Local string
	// Flag does the same, in the versions whose help names it.
	Flag string
	// RemoteFlag asks for a server outright.
	RemoteFlag string
}
