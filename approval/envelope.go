package approval

// AdmitWrapped is Admit for a line that a coding agent may have wrapped.
func (g *Gate) AdmitWrapped(line Line) Decision {
	return g.Admit(line)
}
