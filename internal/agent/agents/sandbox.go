package agents

import (
	"path/filepath"
	"slices"
	"strconv"
)

// A Sandbox says what becomes of the temporary folder in an agent's sandbox.
type Sandbox struct {
	// ForgetsTemp is set if each command gets an empty one.
	ForgetsTemp bool
	// TempFolder is a folder of the agent's that takes its place. It lies in the
	// real one, or in the one that TempVariable names, and may end in "-UID".
	TempFolder, TempVariable string
}

// TempFolders returns the real temporary folders, and those that may take their
// place in a sandbox of the user's.
func TempFolders(getenv func(string) string, uid int, real ...string) []string {
	folders := slices.Clone(real)
	for _, a := range table {
		if a.Sandbox.TempFolder == "" {
			continue
		}
		for _, temp := range append([]string{getenv(a.Sandbox.TempVariable)}, real...) {
			own := filepath.Join(temp, a.Sandbox.TempFolder)
			folders = append(folders, temp, own+"-"+strconv.Itoa(uid), own)
		}
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return !filepath.IsAbs(folder) })
}
