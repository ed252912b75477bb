package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"safesh/internal/config"
	"safesh/internal/fsx"
	"safesh/internal/text"
)

// flags has the value of every flag. A command takes those that its options name.
type flags struct {
	all, json, stat, diff, routine   bool
	force, yes, dryRun, git, noGit   bool
	interactive, remove, hook, shell bool
	step, checkpoint, files, end     bool
	begin                            int
	since                            since
	to                               string
	// olderThan is negative if it was not given.
	olderThan time.Duration
}

// declare adds the flag of that name to a set.
func (f *flags) declare(set *flag.FlagSet, name string) {
	switches := map[string]*bool{
		"all": &f.all, "json": &f.json, "stat": &f.stat, "diff": &f.diff, "routine": &f.routine,
		"force": &f.force, "yes": &f.yes, "dry-run": &f.dryRun, "git": &f.git, "no-git": &f.noGit,
		"i": &f.interactive, "remove": &f.remove, "hook": &f.hook, "shell": &f.shell,
		"step": &f.step, "checkpoint": &f.checkpoint, "files": &f.files, "end": &f.end,
	}
	switch name {
	case "begin":
		set.IntVar(&f.begin, name, 0, "")
	case "since":
		set.Func(name, "", f.since.set)
	case "to":
		set.Func(name, "", f.setTo)
	case "older-than":
		f.olderThan = -1
		set.Func(name, "", func(value string) (err error) {
			f.olderThan, err = config.ParseDuration(value)
			return err
		})
	default:
		set.BoolVar(switches[name], name, false, "")
	}
}

func (f *flags) setTo(dir string) error {
	if dir == "" {
		return errors.New("it needs a folder")
	}
	dir, err := filepath.Abs(dir)
	f.to = fsx.Physical(dir)
	return err
}

// A call is one use of a command.
type call struct {
	command
	flags
	// args has only the operands, once the flags have been parsed.
	args []string
}

func (c command) start(args []string) error {
	use := &call{command: c, args: args}
	if !c.unparsed {
		if err := use.parse(); err != nil {
			return err
		}
	}
	return c.run(use)
}

// parse reads flags, which may stand before or after the operands, and checks the operands.
func (c *call) parse() error {
	set := flag.NewFlagSet(c.name, flag.ContinueOnError)
	set.SetOutput(io.Discard)
	for _, o := range slices.Concat(c.options, c.unlisted) {
		c.declare(set, strings.TrimLeft(o.name(), "-"))
	}
	args := withWholeTime(c.args)
	c.args = nil
	for len(args) > 0 {
		if err := set.Parse(args); errors.Is(err, flag.ErrHelp) {
			c.describe()
			return exit{}
		} else if err != nil {
			return c.misuse(withTwoDashes(err))
		}
		rest := set.Args()
		if used := len(args) - len(rest); len(rest) == 0 || (used > 0 && args[used-1] == "--") {
			c.args = append(c.args, rest...)
			break
		}
		c.args = append(c.args, rest[0])
		args = rest[1:]
	}
	switch {
	case len(c.args) < c.least:
		return c.misuse("an argument is missing")
	case len(c.args) > c.most:
		return c.misuse("unexpected argument " + text.Show(c.args[c.most]))
	case c.refusesEmpty && slices.Contains(c.args, ""):
		return c.misuse("an argument is empty")
	}
	return nil
}

// withWholeTime joins a date and a time after --since, which list prints with no quotes around them.
func withWholeTime(args []string) []string {
	if i := slices.Index(args, "--since"); i >= 0 && i+2 < len(args) {
		whole := args[i+1] + " " + args[i+2]
		if _, err := time.Parse(dateAndMinute, whole); err == nil {
			return slices.Concat(args[:i+1], []string{whole}, args[i+3:])
		}
	}
	return args
}

// withTwoDashes spells a long flag in one of package flag's errors as the manual does.
func withTwoDashes(err error) string {
	message := err.Error()
	if at := strings.LastIndex(message, " -"); at >= 0 && len(message)-at > len(" -x") {
		return message[:at] + " -" + message[at+1:]
	}
	return message
}

// misuse ends a command whose command line is wrong.
func (c command) misuse(cause string) error {
	return exit{statusUsage, fmt.Sprintf("safesh %s: %s\nusage: %s\n", c.name, text.Escape(cause), c.synopsis())}
}
