package cli

import (
	"fmt"
	"os"

	"safesh/approval"
	"safesh/internal/config"
	"safesh/internal/report"
	"safesh/internal/state"
	"safesh/undo"
)

func runUndo(c command, args []string) int {
	operands, status, ok := c.parse(c.flags(), args, 0, 1)
	if !ok {
		return status
	}
	store := keptFiles()
	id, ok := chooseDeletion(c, store, operands)
	if !ok {
		return 1
	}
	restoration, err := store.Restore(id)
	if err != nil {
		fmt.Fprint(os.Stderr, report.NotKept(c.name, id, store.Deletions()))
		return 1
	}
	fmt.Print(report.Restoration(restoration))
	if len(restoration.Left) > 0 {
		fmt.Fprint(os.Stderr, report.Obstacles(restoration))
		return 1
	}
	store.Expire(config.Load(store.WorkDir))
	return 0
}

// keptFiles returns the store as this process sees it.
func keptFiles() undo.Store {
	dir := state.WorkDir()
	return undo.Store{DataDir: state.DataDir(), WorkDir: dir, Session: string(approval.CurrentSession(dir))}
}

// chooseDeletion returns the ID that was given, or else the session's latest.
// If there is none it has said so.
func chooseDeletion(c command, store undo.Store, operands []string) (id string, ok bool) {
	if len(operands) > 0 {
		return operands[0], true
	}
	if id, ok = store.Latest(); !ok {
		fmt.Fprint(os.Stderr, report.NotKept(c.name, "", store.Deletions()))
	}
	return id, ok
}
