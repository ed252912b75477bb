package intercept

import "safesh/internal/git"

// A wrapper is a program that runs the command in its arguments. The option
// lists are separated by spaces.
type wrapper struct {
	// names are its names, and subcommand the words that must follow.
	names, subcommand string
	// values are the options that take a value, flags those that take none, and
	// optional those that take one only if it is attached. An option that is in
	// no list is read both ways.
	values, flags, optional string
	// skip is the number of operands before the command.
	skip int
	// With an idle option it runs nothing. With a moving one the command runs in
	// another directory; with a rooting one under another root; with a clearing
	// one in a new environment. A shell option starts a shell if no command
	// follows, and with a joining one a shell reads the command.
	idle, moving, rooting, clearing, shell, joining string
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
	splits                     // a command that is one word is read by a shell
	mounts                     // its options can show local folders to the command
	valued                     // most of its options take a value
	permutes                   // it takes a -- from among the command's arguments
	passive                    // it changes no file itself
)

const (
	engines        = "docker podman nerdctl"
	containerFlags = "-d -i -t -T -P -q --detach --interactive --tty --no-TTY --no-tty --privileged --rm --init " +
		"--read-only --publish-all --quiet --no-deps --service-ports --build --remove-orphans --stdin " +
		"--no-healthcheck --sig-proxy --tls --tlsverify --debug -D --oom-kill-disable --quiet-pull --use-aliases"
	containerValues = "-v --volume --mount -w --workdir -e --env -u --user -p --name --network --entrypoint " +
		"--platform -c --container -n --namespace -f --file"

	npmValues = "-c -p -w -C --call --package --workspace --prefix --cache --registry --userconfig --shell " +
		"--script-shell --loglevel --allow-scripts"
	npmFlags = "-y -q -s --yes --no --no-install --quiet --silent --offline --prefer-offline --prefer-online " +
		"--workspaces --include-workspace-root"
	npmMoving = "-w --workspace --workspaces"

	uvValues = "-p -w -i -f -P -C --python --with --with-editable --with-requirements --extra --no-extra --group " +
		"--no-group --only-group --project --directory --package --env-file --index --default-index --index-url " +
		"--extra-index-url --find-links --index-strategy --keyring-provider --upgrade-package --resolution " +
		"--prerelease --fork-strategy --exclude-newer --reinstall-package --link-mode --config-setting " +
		"--no-build-package --no-binary-package --refresh-package --cache-dir --color --config-file " +
		"--allow-insecure-host --python-platform --from"
	uvFlags = "-q -v -n -U --all-extras --all-groups --all-packages --no-dev --only-dev --no-default-groups " +
		"--no-editable --exact --no-env-file --isolated --active --no-sync --locked --frozen --no-project " +
		"--upgrade --reinstall --no-cache --refresh --quiet --verbose --offline --no-progress --no-config " +
		"--no-build --no-binary --no-index --no-sources --no-build-isolation --compile-bytecode"

	suValues = "-c -g -G -s -w --command --session-command --group --supp-group --shell --whitelist-environment"
	suFlags  = "- -l -m -p -f -P --login --preserve-environment --fast --pty"

	perfValues = "-e -o -p -t -r -x -C -F --event --output --pid --repeat --cpu --freq --call-graph"

	gitValues = git.ValueOptions
	gitFlags  = "-p -P --paginate --no-pager --bare --no-optional-locks --literal-pathspecs"
)

var wrappers = []wrapper{
	// The shell's own.
	{names: "command", idle: "-v -V", clearing: "-p", traits: builtin | passive},
	{names: "builtin", traits: builtin | passive},
	{names: "exec", values: "-a", flags: "-l", clearing: "-c", traits: passive},

	// Another environment, user or namespace.
	{
		names: "env", values: "-u -C -S -a -P --unset --chdir --split-string --argv0", moving: "-C --chdir",
		flags:    "-0 -v --null --debug --block-signal --default-signal --ignore-signal --list-signal-handling",
		clearing: "- -i -u --ignore-environment --unset", program: "-S --split-string", traits: assigns | passive,
	},
	{
		names: "sudo", traits: assigns | bypasses | passive, shell: "-s -i --shell --login",
		values: "-a -c -C -D -g -h -p -R -r -t -T -U -u --auth-type --login-class --close-from --chdir --group " +
			"--host --prompt --chroot --role --type --command-timeout --other-user --user",
		flags: "-A -B -b -E -H -k -N -n -P -S --askpass --bell --background --preserve-env --set-home " +
			"--reset-timestamp --no-update --non-interactive --preserve-groups --stdin",
		idle: "-l -v -e -V -K --list --validate --edit", moving: "-D -i --chdir --login", rooting: "-R --chroot",
	},
	{names: "doas", values: "-C -u -a", flags: "-n", idle: "-C", shell: "-s", traits: bypasses | passive},
	{
		names: "pkexec run0", values: "-u -g -D --user --group --chdir --setenv --unit --property --nice",
		flags: "--keep-cwd --disable-internal-agent --no-ask-password", traits: bypasses | moves,
	},
	{names: "gosu su-exec", skip: 1, traits: bypasses},
	{
		names: "su sg", values: suValues, flags: suFlags, program: "-c --command --session-command",
		traits: bypasses | moves | viaShell | reads,
	},
	{
		names: "runuser", values: suValues + " -u --user", flags: suFlags, program: "-c --command --session-command",
		moving: "- -l --login", traits: bypasses,
	},
	{
		names: "setpriv", idle: "-d --dump", traits: bypasses,
		values: "--reuid --regid --ruid --rgid --euid --egid --groups --inh-caps --ambient-caps --bounding-set " +
			"--securebits --pdeathsig --selinux-label --apparmor-profile",
		flags: "--nnp --no-new-privs --clear-groups --keep-groups --init-groups --reset-env",
	},
	{
		names: "fakeroot", values: "-l -f -s -i -b --lib --faked --fd-base", flags: "-u --unknown-is-real",
		traits: bypasses | reads,
	},
	{
		names: "unshare", moving: "-w --wd", rooting: "-R --root", traits: bypasses | reads,
		values: "-R -w -S -G --root --wd --setuid --setgid --map-user --map-group --map-users --map-groups " +
			"--propagation --setgroups --monotonic --boottime",
		flags: "-m -u -i -n -p -U -C -T -f -r -c --mount --uts --ipc --net --pid --user --cgroup --time --fork " +
			"--map-root-user --map-current-user --map-auto --kill-child --mount-proc --keep-caps",
	},
	{
		names: "nsenter", values: "-t -S -G -W --target --setuid --setgid --wdns",
		flags: "-a -F -Z --all --no-fork --wd", optional: "-m -u -i -n -p -C -U -T -r -w",
		traits: bypasses | roots | reads,
	},
	{names: "chroot", values: "--userspec --groups", flags: "--skip-chdir", skip: 1, traits: bypasses | roots | reads},
	{
		names: "systemd-run", traits: bypasses | moves,
		values: "-H -M -u -p -E --host --machine --unit --property --description --slice --service-type --uid " +
			"--gid --nice --working-directory --setenv",
		flags: "-r -d -t -P -q -G --user --scope --no-block --wait --same-dir --pty --pipe --quiet --collect",
	},
	{names: "firejail", flags: "--quiet --noprofile", traits: bypasses | reads},
	{names: "ip", subcommand: "netns exec", skip: 1, traits: bypasses},
	{names: "busybox toybox coreutils", traits: bypasses | passive},
	{
		names: "fish", program: "-c -C --command --init-command", idle: "-n --no-execute", traits: viaShell | reads,
		values: "-c -C -d -f -o -p --command --init-command --debug --debug-output --features --profile --profile-startup",
		flags:  "-i -l -N -P --interactive --login --no-config --private",
	},

	// Limits, priorities and observers.
	{names: "nice", values: "-n --adjustment", traits: passive},
	{names: "ionice", values: "-c -n -p -P -u --class --classdata --pid --pgid --uid", flags: "-t --ignore"},
	{
		names: "timeout gtimeout", values: "-k -s --kill-after --signal", skip: 1, traits: passive,
		flags: "-f -p -v --foreground --preserve-status --verbose",
	},
	{names: "time", values: "-f -o --format --output", flags: "-a -p -q -v --append --portability --quiet --verbose"},
	{names: "stdbuf", values: "-i -o -e --input --output --error"},
	{names: "setsid", flags: "-c -f -w --ctty --fork --wait"},
	{names: "nohup chronic unbuffer eatmydata nocache ifne valgrind"},
	{
		names: "prlimit", values: "-o -p --output --pid", optional: "-c -d -e -f -i -l -m -n -q -r -s -t -u -v -x -y",
		flags: "--noheadings --raw --verbose --core --data --nice --fsize --sigpending --memlock --rss --nofile " +
			"--msgqueue --rtprio --stack --cpu --nproc --as --locks --rttime",
	},
	{names: "caffeinate", values: "-t -w", flags: "-d -i -m -s -u"},
	{names: "taskset", flags: "-a -c --all-tasks --cpu-list", idle: "-p --pid", skip: 1},
	{
		names: "chrt", values: "-T -P -D --sched-runtime --sched-period --sched-deadline", idle: "-p --pid", skip: 1,
		flags: "-b -d -f -i -o -r -R -v --batch --deadline --fifo --idle --other --rr --reset-on-fork --verbose",
	},
	{names: "choom", values: "-n --adjust", idle: "-p --pid"},
	{names: "uclampset", values: "-m -M", flags: "-R -v", idle: "-p -s --pid --system"},
	{names: "numactl", values: "-m -N -C -i -p --membind --cpunodebind --physcpubind --interleave --preferred"},
	{names: "setarch", flags: "-R -L -v --addr-no-randomize", skip: 1},
	{names: "linux32 linux64", flags: "-R -L -v --addr-no-randomize"},
	{names: "systemd-inhibit", values: "--what --who --why --mode", idle: "--list"},
	{names: "faketime", values: "-p --date-prog", flags: "-f -m --exclude-monotonic", skip: 1},
	{names: "ssh-agent", values: "-a -E -O -P -t", flags: "-c -d -D -s", idle: "-k"},
	{names: "dbus-run-session", values: "--config-file --dbus-daemon"},
	{
		names: "xvfb-run", values: "-e -f -n -p -s -w --error-file --auth-file --server-num --server-args",
		flags: "-a -l --auto-servernum --listen-tcp",
	},
	{
		names: "strace", traits: bypasses,
		values: "-a -b -e -E -I -o -O -p -P -s -S -u -U -X --output --env --attach --user --detach-on " +
			"--interruptible --trace --signal --status --trace-path --columns --abbrev --verbose --raw --read " +
			"--write --kvm --string-limit --const-print-style --decode-pids --summary-syscall-overhead " +
			"--summary-sort-by --summary-columns --inject --fault",
		flags: "-A -c -C -d -D -f -i -k -n -q -r -t -T -v -w -x -y -Y -z -Z --follow-forks --summary --summary-only",
	},
	{
		names: "ltrace", traits: bypasses, flags: "-b -c -C -f -i -L -r -S -t -T",
		values: "-a -A -D -e -F -l -n -o -p -s -u -x --align --debug --config --library --indent --output",
	},
	{names: "perf", subcommand: "stat", values: perfValues + " -I", flags: "-a -d -v", traits: bypasses},
	{names: "perf", subcommand: "record", values: perfValues, flags: "-a -g -q -v", optional: "-I", traits: bypasses},
	{
		names: "flock", values: "-w -E -c --wait --timeout --conflict-exit-code --command", program: "-c --command",
		flags: "-s -x -e -u -n -o -F --shared --exclusive --unlock --nonblock --close --no-fork --verbose", skip: 1,
	},
	{
		names: "script", program: "-c --command", traits: viaShell, flags: "-a -e -f -q", optional: "-t",
		values: "-c -E -I -O -B -T -m -o --command --echo --log-in --log-out --log-io --log-timing " +
			"--logging-format --output-limit",
	},

	// A project's environment.
	{names: "uv", subcommand: "run", values: uvValues, flags: uvFlags, moving: "--directory", traits: bypasses},
	{names: "uv", subcommand: "tool run", values: uvValues, flags: uvFlags, moving: "--directory", traits: bypasses},
	{names: "uvx", values: uvValues, flags: uvFlags, moving: "--directory", traits: bypasses},
	{
		names: "poetry pipenv pdm hatch rye", subcommand: "run", flags: "-q -v --quiet --verbose",
		values: "-p -P -C -e --python --project --directory --env --venv", moving: "--directory -C", traits: bypasses,
	},
	{
		names: "conda mamba micromamba", subcommand: "run", moving: "--cwd", traits: bypasses,
		values: "-n -p -r -e -a --name --prefix --cwd --root-prefix --env --attach --label",
		flags:  "-v -s -d --verbose --dev --debug-wrapper-scripts --no-capture-output --live-stream --clean-env",
	},
	{
		names: "pixi", subcommand: "run", values: "-e --environment --manifest-path",
		flags: "--frozen --locked --clean-env", traits: bypasses | splits,
	},
	{
		names: "npx", values: npmValues, flags: npmFlags, moving: npmMoving, program: "-c --call",
		traits: bypasses | splits,
	},
	{
		names: "npm", subcommand: "exec", values: npmValues, flags: npmFlags, moving: npmMoving,
		program: "-c --call", traits: bypasses | splits | permutes,
	},
	{
		names: "npm", subcommand: "x", values: npmValues, flags: npmFlags, moving: npmMoving,
		program: "-c --call", traits: bypasses | splits | permutes,
	},
	{
		names: "bundle pnpm yarn", subcommand: "exec", joining: "-c --shell-mode", traits: bypasses | moves | splits,
		values: "-C -F --dir --cwd --filter --filter-prod --resume-from --workspace-concurrency --reporter " +
			"--loglevel --gemfile",
		flags: "-r -w -s --recursive --parallel --workspace-root --silent --stream --report-summary",
	},
	{
		names: "pnpm", subcommand: "dlx", values: "--package --reporter", flags: "-s --silent",
		joining: "-c --shell-mode", traits: bypasses,
	},
	{names: "bun", subcommand: "exec", traits: bypasses | joins},
	{
		names: "bun", subcommand: "run", values: "-F --filter --cwd --env-file", flags: "-b --bun --silent --workspaces",
		moving: "-F --filter --cwd --workspaces", traits: bypasses,
	},
	{names: "lerna", subcommand: "exec", opener: "--", traits: bypasses | moves | joins},
	{names: "corepack", traits: bypasses},
	{names: "devbox", subcommand: "run", values: "-c -e --config --env --env-file", flags: "-q --quiet --pure", traits: bypasses | splits},
	{names: "xcrun", values: "-sdk --sdk --toolchain", flags: "-r -v -n --run --verbose", idle: "-f --find", traits: bypasses},
	{names: "cross-env", traits: assigns},
	{names: "dotenv", subcommand: "run", values: "-f -q -e --file --quote --export", flags: "--override --no-override", traits: bypasses},
	{names: "dotenv", values: "-e -f -v --file", traits: bypasses},
	{names: "pyenv rbenv asdf", subcommand: "exec", traits: bypasses},
	{names: "mise", subcommand: "exec", opener: "--", traits: bypasses},
	{names: "mise", subcommand: "x", opener: "--", traits: bypasses},
	{names: "op doppler infisical dotenvx", subcommand: "run", opener: "--"},
	{names: "aws-vault opam stack cabal", subcommand: "exec", opener: "--"},
	{names: "rustup", subcommand: "run", flags: "--install", skip: 1, traits: bypasses},
	{names: "nix", opener: "-c --command", traits: bypasses},
	{names: "nix-shell", values: "--run --command", program: "--run --command", traits: bypasses | viaShell},
	{names: "direnv", subcommand: "exec", skip: 1},

	// Later, or more than once.
	{
		names: "watch", values: "-n -q --interval --equexit", flags: "-b -c -e -g -p -t -w -x", optional: "-d",
		traits: joins | repeats,
	},
	{
		names: "xargs gxargs", traits: repeats | feeds, optional: "-e -i -l",
		values: "-a -d -E -I -J -L -n -P -R -s -S --arg-file --delimiter --max-args --max-procs --max-chars " +
			"--process-slot-var",
		flags: "-0 -o -p -r -t -x --null --open-tty --interactive --no-run-if-empty --verbose --exit --eof --replace",
	},
	{
		names: "parallel sem", traits: joins | repeats | feeds | reads,
		values: "-a -C -d -D -E -I -j -J -L -n -N -P -s -S --arg-file --arg-file-sep --arg-sep --basefile --bf " +
			"--block --block-size --colsep --delay --delimiter --env --filter --group-by --halt --halt-on-error " +
			"--header --id --jl --joblog --jobs --limit --load --max-args --max-chars --max-procs " +
			"--max-replace-args --memfree --nice --profile --recend --recstart --results --retries --return --rpl " +
			"--slf --ssh --sshlogin --sshloginfile --tag-string --tagstring --tempdir --termseq --timeout --tmpdir " +
			"--transferfile --trc --trim --wd --work-dir --workdir",
		flags: "-0 -k -m -q -r -t -u -v -X --bar --eta --group --keep-order --lb --line-buffer --link " +
			"--no-run-if-empty --null --pipe --plus --progress --quote --tag --ungroup --verbose --will-cite --xargs",
	},
	{names: "fd fdfind", opener: "-x -X --exec --exec-batch", traits: repeats | feeds},
	{names: "watchexec", opener: "--", traits: joins | repeats},
	{names: "entr", flags: "-a -c -d -n -p -r -s -z", traits: joins | repeats},
	{names: "at batch", values: "-q -f -t", traits: repeats | viaShell | reads},
	{
		names: "git", subcommand: "submodule foreach", values: gitValues, flags: gitFlags + " -q --quiet --recursive",
		traits: joins | repeats | moves,
	},
	{names: "git", subcommand: "bisect run", values: gitValues, flags: gitFlags, traits: repeats | moves},
	{
		names: "git", subcommand: "rebase", values: gitValues + " -x --exec", flags: gitFlags, program: "-x --exec",
		traits: viaShell | repeats | moves,
	},

	// Elsewhere.
	{
		names: "ssh", values: "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w", skip: 1,
		flags: "-A -a -C -f -g -K -k -M -N -n -q -T -t -v -X -x -Y -y", traits: remote | joins | reads,
	},
	{names: "sshpass", values: "-p -f -d -P", flags: "-e -v"},
	containerWrapper(engines+" docker-compose", "exec", 0),
	containerWrapper(engines+" docker-compose", "run", mounts),
	containerWrapper(engines, "compose exec", 0),
	containerWrapper(engines, "compose run", mounts),
	containerWrapper(engines, "container exec", 0),
	containerWrapper(engines, "container run", mounts),
	containerWrapper("kubectl oc lxc incus", "exec", 0),
	{names: "kubectl oc", subcommand: "run", opener: "--", traits: remote},
	{names: "adb", subcommand: "shell", values: "-s -t -H -P", traits: remote | joins | reads},
}

func containerWrapper(names, subcommand string, traits trait) wrapper {
	return wrapper{
		names: names, subcommand: subcommand, values: containerValues, flags: containerFlags, skip: 1,
		traits: traits | remote | valued,
	}
}
