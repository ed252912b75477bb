package snapshot

import (
	"os"
	"strings"
)

// MountPoints lists where file systems are mounted. Device numbers cannot tell:
// a bind mount from the same file system has the same one.
func MountPoints() ([]string, error) {
	table, err := os.ReadFile("/proc/self/mountinfo")
	if err != nil {
		return nil, err
	}
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	var points []string
	for row := range strings.Lines(string(table)) {
		if fields := strings.SplitN(row, " ", 6); len(fields) == 6 {
			points = append(points, unescape.Replace(fields[4]))
		}
	}
	return points, nil
}
