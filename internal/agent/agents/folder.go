package agents

import (
	"path/filepath"
	"strings"
)

// A Folder is a place of an agent's: UnderVariable in the folder that Variable
// names, or UnderHome in the home folder if that variable is not set.
type Folder struct {
	Variable, UnderVariable string
	UnderHome               string
	// ExpandsTilde is set if the agent reads a leading ~ in Variable as home.
	ExpandsTilde bool
}

// Path returns the folder's absolute path, or "" if home is needed and is "".
func (f Folder) Path(home string, getenv func(string) string) string {
	dir, under := getenv(f.Variable), f.UnderVariable
	switch {
	case dir == "" && f.UnderHome == "":
		return ""
	case dir == "":
		dir = home
		under = f.UnderHome
	case f.isFromHome(dir):
		under = filepath.Join(dir[1:], under)
		dir = home
	}
	if dir == "" {
		return ""
	}
	path, err := filepath.Abs(filepath.Join(dir, under))
	if err != nil {
		return ""
	}
	return path
}

// IsRelative reports whether a value of Variable names another folder from each
// working directory.
func (f Folder) IsRelative(value string) bool {
	return value != "" && !filepath.IsAbs(value) && !f.isFromHome(value)
}

func (f Folder) isFromHome(value string) bool {
	return f.ExpandsTilde && (value == "~" || strings.HasPrefix(value, "~/"))
}

// The variables of the XDG base directories.
const (
	xdgCache  = "XDG_CACHE_HOME"
	xdgConfig = "XDG_CONFIG_HOME"
	xdgData   = "XDG_DATA_HOME"
	xdgState  = "XDG_STATE_HOME"
)
