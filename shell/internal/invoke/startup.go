package invoke

import (
	"cmp"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"safesh/internal/text"
	"safesh/shell/internal/bashcode"
	"safesh/shell/internal/inherit"
)

// A Startup is how bash comes to read startup.bash, and what that then reads.
type Startup struct {
	// Carrier is the variable that names the script, if one does.
	Carrier    string
	leavePosix bool
	Profile    bool
	// Then is what follows the profile: "rc", "ENV", "BASH_ENV" or nothing.
	Then   string
	rcfile string
	// Check, Functions, Before and After are code; Input redirects the user's files.
	Check, Functions, Before, Input, After string
}

// Prepare puts the script where bash can read it, and returns its descriptor.
func (s Startup) Prepare(env *Environment) (int, error) {
	// The script closes its own descriptor, so it has to know the number first.
	fd, err := inherit.Text("")
	if err != nil {
		return 0, err
	}
	code := s.Check + "\n" + env.GuardFunctions() + s.Functions + bashcode.Script("startup",
		"@SCRIPT@", strconv.Itoa(fd),
		"@CARRIER@", text.Quote(s.Carrier), "@CARRIED@", text.Quote(os.Getenv(s.Carrier)),
		"@LEAVE_POSIX@", flag(s.leavePosix), "@PROFILE@", flag(s.Profile),
		"@THEN@", text.Quote(s.Then), "@RCFILE@", text.Quote(s.rcfile),
		"@BEFORE@", s.Before, "<@INPUT@", s.Input, "@AFTER@", s.After)
	if _, err := unix.Pwrite(fd, []byte(code), 0); err != nil {
		unix.Close(fd)
		return 0, os.NewSyscallError("writing bash's start-up script", err)
	}
	if s.Carrier != "" {
		env.Set(s.Carrier, DescriptorPath(fd))
	}
	return fd, nil
}

// InteractiveStartup returns the start-up of an interactive bash.
// --rcfile is the plain way, but a login shell ignores
// it, and some systems read a global rc file with it. ENV has neither trouble.
func (in *Invocation) InteractiveStartup() Startup {
	switch {
	case in.Posix:
		return Startup{Carrier: "ENV", Then: "ENV", Profile: in.ReadsProfile() && in.name != "bash"}
	case in.Login || in.norc:
		return Startup{Carrier: "ENV", leavePosix: true, Profile: in.ReadsProfile()}
	}
	return Startup{Then: "rc", rcfile: cmp.Or(in.rcfile, "~/.bashrc")}
}

// DescriptorPath returns the name by which bash opens a descriptor that it inherits.
func DescriptorPath(fd int) string { return "/dev/fd/" + strconv.Itoa(fd) }

// flag writes a bool as a bash word that is empty for false.
func flag(on bool) string {
	if on {
		return "1"
	}
	return "''"
}
