package intercept

// A wrapper is a program that runs the command in its arguments. The option
// lists are separated by spaces.
type wrapper struct {
	// names are its names, and subcommand the words that must follow.
	names, subcommand string
	// values are the options that take a value. If switches is set instead,
	// every option does but those.
	values, switches string
	// skip is the number of operands before the command.
	skip int
	// With an idle option it runs nothing. With a moving one the command runs in
	// another directory; with a rooting one under another root; with a clearing
	// one in a new environment. A shell option starts a shell if no command follows.
	idle, moving, rooting, clearing, shell string
	// program options have shell text for their value.
	program string
	// opener options are followed by the command, which is found in no other way.
	opener string
	traits trait
}

type trait uint16

const (
	assigns  trait = 1 << iota // NAME=value may precede the command
	builtin                    // it runs builtins, in the current shell
	joins                      // the command is joined and read by a shell
	repeats                    // it runs the command later or more than once
	feeds                      // and adds operands to it
	moves                      // to another directory
	roots                      // under another root
	remote                     // on another machine, or in a container
	bypasses                   // the rm guard cannot stand in for the command
	reads                      // with no command, a shell reads the input
	viaShell                   // operands are not a command
)

const containerSwitches = "-d -i -t -T -P -q --detach --interactive --tty --no-TTY --no-tty --privileged --rm --init --read-only " +
	"--publish-all --quiet --no-deps --service-ports --build --remove-orphans --stdin --no-healthcheck --sig-proxy --tls --tlsverify --debug -D"

var wrappers = []wrapper{
	{names: "command", idle: "-v -V", clearing: "-p", traits: builtin},
	{names: "builtin", traits: builtin},
	{names: "exec", values: "-a", clearing: "-c"},
	{
		names: "env", values: "-u -C -S -a -P --unset --chdir --split-string --argv0", moving: "-C --chdir",
		clearing: "- -i -u --ignore-environment --unset", program: "-S --split-string", traits: assigns,
	},
	{
		names: "sudo", traits: assigns | bypasses, shell: "-s -i --shell --login",
		values: "-C -D -g -h -p -R -r -t -T -U -u --close-from --chdir --group --host --prompt --chroot --role --type --command-timeout --other-user --user",
		idle:   "-l -v -e -V -K --list --validate --edit", moving: "-D -i --chdir --login", rooting: "-R --chroot",
	},
	{names: "doas", values: "-C -u -a", idle: "-C", shell: "-s", traits: bypasses},
	{names: "pkexec run0", values: "-u -g -D --user --group --chdir", traits: bypasses | moves},
	{names: "gosu su-exec", skip: 1, traits: bypasses},
	{
		names: "su sg", values: "-c -g -G -s -w --command --session-command --group --supp-group --shell",
		program: "-c --command --session-command", traits: bypasses | moves | viaShell | reads,
	},
	{names: "runuser", values: "-u -c -g -G -s -w --user --command --group --shell", program: "-c --command", moving: "- -l --login", traits: bypasses},
	{names: "setpriv", values: "--reuid --regid --ruid --rgid --euid --egid --groups --inh-caps --ambient-caps --bounding-set", traits: bypasses},
	{names: "fakeroot", values: "-l -s -i -b --lib --faked", traits: bypasses | reads},
	{
		names: "unshare", values: "-R -w -S -G --root --wd --setuid --setgid --map-user --map-group --propagation --setgroups",
		moving: "-w --wd", rooting: "-R --root", traits: bypasses | reads,
	},
	{names: "nsenter", values: "-t -S -G -W --target --setuid --setgid", traits: bypasses | roots | reads},
	{names: "chroot", values: "--userspec --groups", skip: 1, traits: bypasses | roots | reads},
	{names: "busybox toybox coreutils", traits: bypasses},
	{names: "nice", values: "-n --adjustment"},
	{names: "ionice", values: "-c -n -p -P -u --class --classdata --pid --pgid --uid"},
	{names: "timeout gtimeout", values: "-k -s --kill-after --signal", skip: 1},
	{names: "time", values: "-f -o --format --output"},
	{names: "stdbuf", values: "-i -o -e --input --output --error"},
	{names: "nohup setsid chronic unbuffer eatmydata nocache prlimit ifne"},
	{names: "caffeinate", values: "-t -w"},
	{names: "taskset", idle: "-p --pid", skip: 1},
	{names: "chrt", values: "-T -P -D", idle: "-p --pid", skip: 1},
	{names: "strace ltrace", values: "-a -b -e -E -I -o -O -p -P -s -S -u -U -X --output", traits: bypasses},
	{names: "flock", values: "-w -E -c --wait --timeout --conflict-exit-code --command", program: "-c --command", skip: 1},
	{names: "script", values: "-c -E -I -O -B -T -m -o --command", program: "-c --command", traits: viaShell},
	{names: "uv poetry pipenv pdm", subcommand: "run", values: "-p --python --with --extra --group --project --directory -C", moving: "--directory -C", traits: bypasses},
	{names: "bundle pnpm yarn", subcommand: "exec", values: "-C --dir --filter", traits: bypasses | moves},
	{names: "direnv", subcommand: "exec", skip: 1},

	{names: "watch", values: "-n -q --interval --equexit", traits: joins | repeats},
	{
		names: "xargs gxargs", traits: repeats | feeds,
		values: "-a -d -E -I -J -L -n -P -R -s -S --arg-file --delimiter --max-args --max-procs --max-chars --process-slot-var",
	},
	{
		names: "parallel", traits: joins | repeats | feeds | reads,
		values: "-a -C -d -E -I -j -L -n -N -P -s -S --arg-file --colsep --delay --delimiter --halt --joblog --jobs --load " +
			"--max-args --max-procs --results --retries --sshlogin --timeout --tmpdir --workdir",
	},
	{names: "fd fdfind", opener: "-x -X --exec --exec-batch", traits: repeats | feeds},
	{names: "entr", traits: joins | repeats},
	{names: "at batch", values: "-q -f -t", traits: repeats | viaShell | reads},
	{names: "git", subcommand: "submodule foreach", values: "-C -c --git-dir --work-tree", traits: joins | repeats | moves},
	{names: "git", subcommand: "rebase", values: "-C -c -x --exec", program: "-x --exec", traits: viaShell | repeats | moves},

	{names: "ssh", values: "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w", skip: 1, traits: remote | joins | reads},
	{names: "sshpass", values: "-p -f -d -P"},
	{names: "docker podman nerdctl docker-compose", subcommand: "exec", switches: containerSwitches, skip: 1, traits: remote},
	{names: "docker podman nerdctl docker-compose", subcommand: "run", switches: containerSwitches, skip: 1, traits: remote},
	{names: "docker podman nerdctl", subcommand: "compose exec", switches: containerSwitches, skip: 1, traits: remote},
	{names: "docker podman nerdctl", subcommand: "compose run", switches: containerSwitches, skip: 1, traits: remote},
	{names: "docker podman nerdctl", subcommand: "container exec", switches: containerSwitches, skip: 1, traits: remote},
	{names: "docker podman nerdctl", subcommand: "container run", switches: containerSwitches, skip: 1, traits: remote},
	{names: "kubectl oc lxc incus", subcommand: "exec", switches: containerSwitches, skip: 1, traits: remote},
	{names: "kubectl oc", subcommand: "run", opener: "--", traits: remote},
	{names: "adb", subcommand: "shell", values: "-s -t -H -P", traits: remote | joins | reads},
}
