package shell

import "safesh/shell/internal/live"

// inheritedText returns a descriptor that bash inherits and can read text from.
func inheritedText(content string) (fd int, err error) { return live.InheritedText(content) }
