// Package places is the context of a line: its ID, its session, the folders
// that matter to it and its settings. It is worked out once in each process, and
// then passed as a value.
package places

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"safesh/internal/config"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/journal"
)

// A User is where one user's things are.
type User struct {
	Home string
	// StateDir is the state folder as it is spelled. It may not exist, and is ""
	// without a home.
	StateDir string
	// Config is the settings file.
	Config string
	// Temp is $TMPDIR, or /tmp.
	Temp string
}

// Own returns the places that this process's environment names.
func Own() User {
	path, _ := filepath.Abs(config.Path())
	return User{Home: state.Home(), StateDir: state.DataDir(), Config: path, Temp: os.TempDir()}
}

// Inherited returns the places of the safesh that put the guard on PATH. A script
// may have changed HOME, where there is no protect list and undo would not look.
func Inherited() User {
	user := Own()
	if path := os.Getenv(config.LinePathVar); path != "" {
		user.Config = path
		user.Home = cmp.Or(os.Getenv(config.LineHomeVar), user.Home)
	}
	if dir := os.Getenv(StateVar); dir != "" && os.Getenv(state.DirVar) == "" {
		user.StateDir = dir
	}
	return user
}

// StateVar carries a front end's state folder to the rm guard.
const StateVar = "SAFESH_LINE_STATE"

// Settings reads the user's settings, tightened by the projects at and above dir.
func (u User) Settings(dir string) config.Settings { return config.LoadFrom(u.Config, u.Home, dir) }

// A Line is everything that keeping needs to know about one line.
type Line struct {
	state.Origin
	User
	Session  string
	Settings config.Settings
	// Project is the repository around the working directory, or else that
	// directory. It has no link in it, nor have the rest.
	Project string
	home    string
	dir     string
	temps   []string
}

// Begin returns the Origin of a line that begins now, and whose end this process
// will mark. id is its request's, or "".
func Begin(id, command, dir string) state.Origin {
	return state.Origin{
		Began: time.Now(), Dir: dir, ID: cmp.Or(id, NewID()), Owner: os.Getpid(), Command: journal.Presentable(command),
	}
}

// NewID returns eight hexadecimal digits.
func NewID() string { return fmt.Sprintf("%08x", rand.Uint32()) }

// Resolve completes the context of a line.
func Resolve(user User, origin state.Origin, session string) Line {
	return ResolveWith(user, origin, session, user.Settings(origin.Dir))
}

// ResolveWith is Resolve for a caller that has read the settings.
func ResolveWith(user User, origin state.Origin, session string, settings config.Settings) Line {
	l := Line{Origin: origin, User: user, Session: session, Settings: settings, home: fsx.Physical(user.Home)}
	if !IsID(l.ID) {
		l.ID = Digest(session, strconv.FormatInt(origin.Began.UnixNano(), 10), origin.Dir)
	}
	l.dir = fsx.Physical(origin.Dir)
	l.Project = ProjectOf(l.dir)
	l.temps = []string{fsx.Physical("/tmp"), fsx.Physical("/var/tmp")}
	temp := fsx.Physical(user.Temp)
	isUsable := filepath.IsAbs(temp) && temp != "/" && temp != l.Project
	if isUsable && !slices.Contains(l.temps, temp) {
		l.temps = append(l.temps, temp)
	}
	return l
}

// IsID reports whether text has the form of an ID.
func IsID(text string) bool { return len(text) == 8 && strings.Trim(text, "0123456789abcdef") == "" }

// Digest returns eight hexadecimal digits that stand for the parts.
func Digest(parts ...string) string {
	sum := fnv.New64a()
	sum.Write([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%08x", uint32(sum.Sum64()>>32^sum.Sum64()))
}

// ProjectOf returns the Project of a line in a directory whose path has no link in it.
func ProjectOf(dir string) string { return cmp.Or(Repository(dir), dir) }

// Repository returns the top of the work tree that dir is in, or "".
func Repository(dir string) string {
	for top := range fsx.Upwards(dir) {
		if fsx.Exists(fsx.Join(top, ".git")) {
			return top
		}
	}
	return ""
}

// RealHome is Home without links.
func (l Line) RealHome() string { return l.home }

// RealDir is Dir without links.
func (l Line) RealDir() string { return l.dir }

// Temps lists the temporary folders.
func (l Line) Temps() []string { return l.temps }

// TempAround returns the temporary folder that path lies in, or "". The project
// and home are no part of one, even if they lie inside it.
func (l Line) TempAround(path string) string {
	around := ""
	for _, temp := range l.temps {
		if path != temp && fsx.Within(path, temp) && len(temp) > len(around) {
			around = temp
		}
	}
	inHome := fsx.Within(path, l.home) && len(l.home) >= len(around)
	inProject := fsx.Within(path, l.Project) && len(l.Project) > len(around)
	if inHome || inProject {
		return ""
	}
	return around
}

// WorksInTemp reports whether the project is itself a temporary folder, whose
// files are then somebody's work.
func (l Line) WorksInTemp() bool { return slices.Contains(l.temps, l.Project) }
