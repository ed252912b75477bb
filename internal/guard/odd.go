package guard

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"safesh/internal/fsx"
	"safesh/snapshot"
)

// refusalFor says why GNU rm removes nothing for an operand that another rm takes for a
// file or a folder: uutils empties d/., and busybox removes file/. err is from
// resolving it. For any other operand the result is "".
func refusalFor(operand string, err error) string {
	switch bare := strings.TrimRight(operand, "/"); {
	case errors.Is(err, snapshot.ErrDotName):
		return "Refusing to remove '.' or '..'"
	case bare != operand && fsx.IsMissing(err) && fsx.Exists(bare):
		return "Not a directory"
	}
	return ""
}

// refuse fails an odd operand in rm's place, since no check has seen what it would remove.
func (r *removal) refuse(operand, why string) error {
	err := r.flush()
	fmt.Fprintf(os.Stderr, "%s: cannot remove %s: %s\n", r.Name, quoteAsRm(operand, false), why)
	r.status = max(r.status, 1)
	return err
}
