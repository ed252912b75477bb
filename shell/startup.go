package shell

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"safesh/internal/text"
)

// A startup is how bash comes to read startup.bash, and what that then reads.
type startup struct {
	// carrier is the variable that names the script, if one does.
	carrier    string
	leavePosix bool
	profile    bool
	// then is what follows the profile: "rc", "ENV", "BASH_ENV" or nothing.
	then, rcfile string
	// check, functions, before and after are code; input redirects the user's files.
	check, functions, before, input, after string
}

// prepare puts the script where bash can read it, and returns its descriptor.
func (s startup) prepare(env *environment) (int, error) {
	// The script closes its own descriptor, so it has to know the number first.
	fd, err := inheritedText("")
	if err != nil {
		return 0, err
	}
	code := s.check + "\n" + env.guardFunctions() + s.functions + script("startup",
		"@SCRIPT@", strconv.Itoa(fd),
		"@CARRIER@", text.Quote(s.carrier), "@CARRIED@", text.Quote(os.Getenv(s.carrier)),
		"@LEAVE_POSIX@", flag(s.leavePosix), "@PROFILE@", flag(s.profile),
		"@THEN@", text.Quote(s.then), "@RCFILE@", text.Quote(s.rcfile),
		"@BEFORE@", s.before, "<@INPUT@", s.input, "@AFTER@", s.after)
	if _, err := unix.Pwrite(fd, []byte(code), 0); err != nil {
		unix.Close(fd)
		return 0, os.NewSyscallError("writing bash's start-up script", err)
	}
	if s.carrier != "" {
		env.Set(s.carrier, descriptorPath(fd))
	}
	return fd, nil
}

// interactiveStartup returns the start-up of an interactive bash.
// --rcfile is the plain way, but a login shell ignores
// it, and some systems read a global rc file with it. ENV has neither trouble.
func (in *invocation) interactiveStartup() startup {
	switch {
	case in.posix:
		return startup{carrier: "ENV", then: "ENV", profile: in.login && !in.noprofile && in.name != "bash"}
	case in.login || in.norc:
		return startup{carrier: "ENV", leavePosix: true, profile: in.login && !in.noprofile}
	case in.rcfile != "":
		return startup{then: "rc", rcfile: in.rcfile}
	}
	return startup{then: "rc", rcfile: "~/.bashrc"}
}

func descriptorPath(fd int) string { return "/dev/fd/" + strconv.Itoa(fd) }

// flag writes a bool as a bash word that is empty for false.
func flag(on bool) string {
	if on {
		return "1"
	}
	return "''"
}
