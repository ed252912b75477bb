package approval

// SessionVar names the session, and carries it to a line's children.
const SessionVar = "SAFESH_SESSION"

// A Session is one conversation or one terminal. An approval never leaves it.
type Session string
