package agents

import "strings"

// Settings says where an agent's settings are, and which of them matter.
type Settings struct {
	// Files are what set-up may change in Home, the one that wins first. The last
	// is created if there is none.
	Files []string
	// Comments is set if it reads JSON with comments.
	Comments bool
	// Blank is what a new file starts with, if that is more than {}.
	Blank string
	// Overrides are the files that win over the user's, the strongest first. A
	// relative one is a project's. Others are more files in Home, in JSON or TOML.
	Overrides, Others []string
	// VariableFiles add to its environment. It reads the nearest, or else the one in home.
	VariableFiles []string
	Switches      []Switch
}

// A Key is the path to a setting.
type Key []string

func (k Key) String() string { return strings.Join(k, ".") }

// A Switch is a setting that silently takes safesh out of an agent's way.
type Switch struct {
	Effect Effect
	// Key is the setting, and Variable, if there is one, wins over it.
	Key      Key
	Variable string
	// When is the value that has the effect. If it is "", all but Unless have.
	When   string
	Unless []string
}

// An Effect is what a Switch does.
type Effect uint8

// The effects.
const (
	HooksOff     Effect = iota + 1 // no hook runs
	Container                      // the agent restarts in a container, without safesh
	OwnSandbox                     // its sandbox runs no hook, and a bash of its own choosing
	OtherShell                     // a stronger file names another shell
	RelativeHome                   // which settings it reads depends on where it is started
	Unreadable                     // a file that may hold any of these cannot be read
)

// noContainer are the values of a sandbox setting that start no container.
var noContainer = []string{"false", "0", "null", "sandbox-exec"}
