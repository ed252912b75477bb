package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// fixedOptions turn off the programs whose settings have fixed names.
var fixedOptions = []string{
	"--no-pager",
	"-c", "core.fsmonitor=", // before git 2.36, "false" would be the name of a program
	"-c", "core.hooksPath=/dev/null",
	"-c", "gc.auto=0",
	"-c", "maintenance.auto=false",
	"-c", "commit.gpgSign=false",
	"-c", "tag.gpgSign=false",
	"-c", "log.showSignature=false",
	"-c", "submodule.recurse=false",
	"-c", "status.submoduleSummary=false",
}

var fixedEnv = []string{
	"GIT_OPTIONAL_LOCKS=0",
	"GIT_NO_LAZY_FETCH=1",
	"GIT_ALLOW_PROTOCOL=", // no transport at all, which also stops a lazy fetch in an older git
	"GIT_TERMINAL_PROMPT=0",
	"GIT_EDITOR=:",
	"GIT_SEQUENCE_EDITOR=:",
}

// commandOptions turn off what no setting can: external diffs, and the look into a
// submodule's work tree, which runs under that submodule's settings.
var commandOptions = map[string][]string{
	"status":     {"--ignore-submodules=dirty"},
	"diff":       {"--ignore-submodules=dirty", "--no-ext-diff", "--no-textconv"},
	"diff-files": {"--ignore-submodules=dirty"},
	"diff-index": {"--ignore-submodules=dirty"},
	"log":        {"--no-ext-diff", "--no-textconv"},
	"show":       {"--no-ext-diff", "--no-textconv"},
}

// driverless commands run no filter, merge driver or hook unless they are told to,
// which spares the process that lists those.
var driverless = []string{
	"cat-file", "check-ignore", "config", "diff-tree", "for-each-ref", "ls-tree", "merge-base", "merge-file",
	"rev-list", "rev-parse", "show-ref", "version",
}

// safeArgs returns Args with everything that keeps git from running another program.
func (c Command) safeArgs(ctx context.Context, program string) ([]string, error) {
	options, command, rest := Split(c.Args)
	if command == "" {
		return nil, fmt.Errorf("running git: %q names no command", c.Args)
	}
	options = slices.Concat(options, fixedOptions)
	if !slices.Contains(driverless, command) {
		keys, err := c.run(ctx, program, slices.Concat(options, []string{"config", "--list", "--name-only", "-z"}), nil)
		if err != nil {
			return nil, err
		}
		overrides, err := withoutDrivers(strings.Split(string(keys), "\x00"))
		if err != nil {
			return nil, err
		}
		options = append(options, overrides...)
	}
	return slices.Concat(options, []string{command}, commandOptions[command], rest), nil
}

// withoutDrivers returns the options that turn off the programs whose settings have
// names of the repository's choosing, such as filter.NAME.clean.
func withoutDrivers(keys []string) (options []string, err error) {
	for _, key := range keys {
		section, _, _ := strings.Cut(key, ".")
		dot := strings.LastIndexByte(key, '.')
		var override string
		switch section + key[max(dot, 0):] {
		case "filter.clean", "filter.smudge", "filter.process":
			override = key + "="
		case "filter.required":
			override = key + "=false"
		case "merge.driver":
			override = key + "=false" // the program false: every such merge is a conflict
		case "hook.command":
			override = key[:dot] + ".enabled=false"
		default:
			continue
		}
		if strings.Contains(key, "=") { // -c would split the name there
			return nil, fmt.Errorf("the repository's setting %s cannot be turned off", key)
		}
		options = append(options, "-c", override)
	}
	return options, nil
}

// environment returns git's environment, given ours.
func (c Command) environment(ours []string) []string {
	kept := slices.DeleteFunc(ours, func(entry string) bool {
		switch {
		case strings.HasPrefix(entry, "GIT_CONFIG="):
			return true // it would hide the repository's drivers from git config alone
		case strings.HasPrefix(entry, "GIT_CONFIG_"):
			return false // the user's own settings, such as safe.directory
		}
		return !c.Inherit && strings.HasPrefix(entry, "GIT_")
	})
	return slices.Concat(kept, c.Env, fixedEnv)
}
