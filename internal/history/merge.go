package history

// merge lets an action keep what has changed since, or says why it cannot.
func (p *planner) merge(_ Change, _ *Action) error { return ErrChanged }
