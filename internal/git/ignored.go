package git

import (
	"errors"
	"strings"
)

// Ignored returns those of some paths that a work tree ignores. They need not exist.
func Ignored(top string, paths []string) ([]string, error) {
	const noneIgnored = 1
	input := strings.NewReader(strings.Join(paths, "\x00"))
	listing, err := Command{Dir: top, Args: []string{"check-ignore", "-z", "--stdin"}, Stdin: input}.Output()
	if exit, ok := errors.AsType[*ExitError](err); ok && exit.Status == noneIgnored {
		return nil, nil
	}
	return strings.FieldsFunc(string(listing), func(r rune) bool { return r == 0 }), err
}
