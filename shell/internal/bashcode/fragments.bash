# Pieces of command lines that safesh hands to bash, one to a function. Only the
# line inside is used. safesh fills in the words between at signs.
# shellcheck disable=SC2093,SC2154,SC2182,SC2188,SC2194,SC2242,SC2317

# Goes before a -c line, after start-up files that may have reset PATH.
after_startup() {
	{ \__safesh_guard_path; \unset -f __safesh_guard_path; } 2>&-;
}

# Go before a -c line, to have a file tool watched. hash changes $_, but bash 3
# has no other way.
stand_in() {
	{ if ((BASH_VERSINFO > 3)); then BASH_CMDS["@TOOL@"]=@LINK@; else \hash -p @LINK@ @TOOL@; fi; } 2>&-;
}

stand_in_function() {
	function @TOOL@ { @LINK@ "$@"; };
}

# A function's name may be a path, except in POSIX mode. No bash could import one.
# The tool is the whole line, so bash would become it.
stand_in_by_path() {
	[[ -o posix || -o allexport ]] || function @TOOL@ { \exec @LINK@ "$@"; };
}

# Ends the pieces above where && joins them to the line, which has to run in any case.
succeed() {
	{ ((1)); } 2>&-;
}

# The bodies of functions that a live shell has for one line.
run_link() {
	@LINK@ "$@"
}

look_up() {
	\__safesh_look_up @BUILTIN@ "$@"
}

# Goes before any code that an old bash cannot read.
old_bash() {
	{ ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= "@LEAST@")); } 2>&- || { \printf @COMPLAINT@'\n' "$BASH_VERSION" >&2; \exit 126 2>&-; };
}

# Stands in for a -c line that does not fit in an argument.
long_line() {
	IFS='' \builtin read -r -d '' -u @FD@ __safesh_line && \exec @FD@<&- && \builtin eval "\builtin unset __safesh_line; $__safesh_line"
}

# Stands in for the line of -i -c, which can only be judged once the rc file
# has defined its aliases.
late_line() {
	__safesh_line=$(\__safesh_admit "$@") || { \exit; } 2>&-; \exec @FD@<&-; \unset -f __safesh_admit; \builtin eval "\builtin unset __safesh_line; $__safesh_line"
}

# Goes before a line whose aliases are expanded already, on a line of its own.
no_aliases() {
	\builtin shopt -u expand_aliases
}

# The first command of a bash that reads piped input.
begin() {
	\builtin . /dev/fd/@FD@
}

# Go around the user's files in an interactive bash.
before_rc() {
	\__safesh_before_rc
}

rc_input() {
	0>&"${__safesh[input]}" @INPUT_FD@<&-
}

after_rc() {
	\builtin set +o emacs +o vi; \__safesh_wrap || ((1)); \__safesh_guard_trap "$(\builtin trap -p DEBUG)"
}

# Follows each piped command, as PROMPT_COMMAND follows a typed one. Its last
# word keeps $_, and its redirection undoes the lines that safesh has added.
between() {
	{ \__safesh_between "$@" "$_" && ((1)); } >>/dev/null 2>&"$((LINENO = "@LINE@", 1))"
}

# Runs when bash has come back for a command without calling the hook.
repair() {
	{ \__safesh_repair "$_" && ((1)); } 0<&"$((__safesh[ours] = 1, 0))"
}

# Gives a piped command its input, and the number of its last line instead of
# that of the brace after it.
piped_input() {
	0>&"$((LINENO = "@LINE@", "@INPUT_FD@"))"
}

# Shows whether a bash that has stopped reporting still runs commands, by an error
# that no function can stand in for. Once it has read the last line, it is done
# with the one before.
probe() {
	{ </dev/null/@MARK@ || ((1)); } 2>&0
	:
}

# Sets $? and PIPESTATUS, but not $_, and does not trip `set -e`.
set_status() {
	{ @EXITS@ && case x in esac } 2>/dev/null
}

# Sets $? as a command that failed would.
fail() {
	{ @EXITS@; } 2>/dev/null
}

one_exit() {
	(\exit @STATUS@)
}

# Runs text that must not be able to leave its group.
confined() {
	\builtin eval -- @TEXT@
}

# Bash passes SIGHUP on to its jobs only outside PROMPT_COMMAND.
hang_up() {
	\builtin kill -HUP $$
}
