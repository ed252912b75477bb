package session

// AgentProcess returns the agent that this process works for, or a process above it.
// An agent sets its signs for its children, so it is the nearest lasting ancestor that
// lacks them. A sandbox may hide it.
func AgentProcess() (agent Process, found bool) {
	for p := range Ancestors() {
		env := p.Environment()
		if env == nil {
			break
		}
		if _, signed := signIn(Lookup(env)); !signed && !p.transient() {
			return p, true
		}
	}
	return agent, false
}
