package store

// MonitorStem returns how the paths of a project's monitor begin. They lie in the state
// folder, where a sandboxed program cannot put one of its own.
func (s *Store) MonitorStem(project string) string {
	return s.homeArea().path(checkpointsDir, checkpointName(project))
}

// StartApart starts a safesh under another name, and does not wait for it.
func StartApart(argv ...string) {
	if cmd := detached(argv...); cmd != nil {
		cmd.Env = []string{} // it is no part of any line
		if cmd.Start() == nil {
			go func() { _ = cmd.Wait() }()
		}
	}
}
