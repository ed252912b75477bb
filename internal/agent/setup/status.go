package setup

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"safesh/internal/agent/agents"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

// A Status says how an agent is set up, and what stands in the way of that.
type Status struct {
	Agent     *agents.Profile
	Ways      Ways
	Obstacles []Obstacle
}

// SetUp reports whether the agent's settings send its commands to safesh.
func (s Status) SetUp() bool { return s.Ways.Shell || s.Ways.Hook }

// An Obstacle is a setting that keeps a set-up from working, without a word from the agent.
type Obstacle struct {
	Effect agents.Effect
	// Name is a setting in File, or a variable if File is "". For a file that
	// cannot be read, Value is the cause.
	Name, File, Value string
	// Partial is set if commands still come through safesh, as far as is known.
	Partial bool
}

// Inspect reads an agent's settings as it would if it were started in dir.
func Inspect(a *agents.Profile, dir string) Status {
	s := Status{Agent: a}
	if !a.CanSetUp() || homeOf(a) == "" {
		return s
	}
	s.Ways = waysIn(a, readDocument(settingsFile(a)))
	s.Ways.Checkpoints = s.Ways.Checkpoints || isPlugin(pluginOf(a))
	if link := linkOf(a); link != "" {
		// An agent takes another shell in place of a link that leads nowhere.
		_, err := os.Stat(link)
		s.Ways.Shell = err == nil && (s.Ways.Shell || a.Shell.From != agents.FromSetting)
	}
	if s.Ways != (Ways{}) {
		s.Obstacles = Obstacles(a, s.Ways, dir)
	}
	return s
}

func waysIn(a *agents.Profile, doc *document) Ways {
	ways := Ways{Shell: hasOurShell(a, doc)}
	for _, h := range hooksOf(a, true) {
		switch f, isIn := h.find(doc); {
		case !isIn:
		case h.isForCommands():
			ways.Hook = true
		case f.isFormer:
			ways.FileHook = true
		default:
			ways.Checkpoints = true
		}
	}
	return ways
}

// Obstacles finds what would keep those ways from working for an agent in dir.
func Obstacles(a *agents.Profile, ways Ways, dir string) (found []Obstacle) {
	if value := os.Getenv(a.Home.Variable); a.Home.IsRelative(value) {
		found = append(found, Obstacle{Effect: agents.RelativeHome, Name: a.Home.Variable, Value: value})
	}
	overrides := overridesOf(a, dir)
	shellHolds := ways.Shell && a.Shell.From == agents.FromSetting
	if shellHolds {
		if o, isSet := firstSetting(overrides, a.Shell.Key); isSet && !namesSafesh(o.Value) {
			o.Effect = agents.OtherShell
			shellHolds = false
			if !ways.Hook {
				found = append(found, o)
			}
		}
	}
	files := overrides
	for _, name := range slices.Concat(a.Settings.Files, a.Settings.Others) {
		files = append(files, filepath.Join(homeOf(a), name))
	}
	for _, file := range files {
		if _, _, err := lookUp(file, nil); err != nil {
			found = append(found, Obstacle{Effect: agents.Unreadable, File: file, Value: err.Error(), Partial: true})
		}
	}
	for _, s := range a.Settings.Switches {
		o, isSet := firstSetting(files, s.Key)
		if stronger, given := variable(a, s.Variable, dir); given {
			o = stronger
			isSet = true
		}
		if isSet && takesEffect(s, o.Value) {
			o.Effect = s.Effect
			o.Partial = s.Effect == agents.HooksOff && (shellHolds || !ways.Hook)
			found = append(found, o)
		}
	}
	return found
}

func takesEffect(s agents.Switch, value string) bool {
	value = strings.ToLower(strings.TrimSpace(value))
	isOn := value == "true" || value == "1"
	switch {
	case s.Effect == agents.Container && runtime.GOOS == "darwin" && isOn:
		return false // there the sandbox is the system's own, which keeps the hooks
	case s.When != "":
		return value == s.When
	}
	return value != "" && !strings.HasPrefix(value, "{") && !slices.Contains(s.Unless, value)
}

// overridesOf lists the files that win over the user's, the strongest first. A
// project's are looked for from dir up to the top of its repository, short of home.
func overridesOf(a *agents.Profile, dir string) (files []string) {
	var relative []string
	for _, name := range a.Settings.Overrides {
		if filepath.IsAbs(name) {
			files = append(files, name)
		} else {
			relative = append(relative, name)
		}
	}
	for dir := range fsx.Upwards(filepath.Clean(dir)) {
		if dir == state.Home() || dir == "/" {
			break
		}
		for _, name := range relative {
			files = append(files, filepath.Join(dir, name))
		}
		if fsx.Exists(filepath.Join(dir, ".git")) {
			break
		}
	}
	return files
}
