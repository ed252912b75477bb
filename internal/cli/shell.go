package cli

import "safesh/shell"

func init() {
	roles[""] = func(argv []string) int { return shell.Main(argv, newGate()) }
}
