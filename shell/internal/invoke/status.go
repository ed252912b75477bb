package invoke

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"safesh/internal/report"
)

// Exit statuses of safesh's own, chosen as bash chooses its.
const (
	StatusUsage     = 2
	StatusCannotRun = 126
	StatusNotFound  = 127
	StatusSignal    = 128 // plus the signal's number
)

// Fail prints an error and returns status.
func Fail(err error, status int) int {
	fmt.Fprint(os.Stderr, report.Error(err))
	return status
}

// FailToStart reports that bash could not be run.
func FailToStart(bash string, err error) int {
	status := StatusCannotRun
	if errors.Is(err, fs.ErrNotExist) {
		status = StatusNotFound
	}
	return Fail(fmt.Errorf("cannot run %s: %w", bash, err), status)
}
