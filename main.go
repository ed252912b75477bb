// Safesh is a bash wrapper that stops a recursive, forced rm before the line
// runs, shows what would go, and makes the deletion undoable.
package main

import (
	"os"

	"safesh/internal/cli"
	"safesh/internal/parent"
)

func main() {
	os.Exit(cli.Main(parent.Arguments()))
}
