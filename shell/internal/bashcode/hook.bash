# The hook that keeps itself last in PROMPT_COMMAND, and out of the sight of the
# user's own hooks. safesh fills in the words between at signs.
# shellcheck disable=SC2016,SC2034,SC2050,SC2154,SC2316

# Bash keeps the terminal on descriptor 255, which no child inherits.
__safesh[close]=" ${__safesh[input]}<&-"
if [[ -t 255 && /dev/fd/255 -ef /dev/fd/${__safesh[input]} ]]; then
	exec @INPUT_FD@<&-
	__safesh[input]=255 __safesh[close]=''
fi

# While bash reads a command, its prompts and history characters are blank. No
# command can put them back, since it would change $?, $_ and PIPESTATUS, so the
# redirection that hands over the user's input does it. That is `lend` for a
# command of ours, and `enter` for the user's, which a DEBUG trap is to see.
__safesh[lend]='0>&"${__safesh[input]%"-${PS0:=${__safesh[PS0]}}${PS1:=${__safesh[PS1]}}${PS2:=${__safesh[PS2]}}'
__safesh[lend]+='${histchars:=${__safesh[histchars]}}$((__safesh[restored]=1'
__safesh[enter]=${__safesh[lend]}',__safesh[ours]=0))"}"'
__safesh[lend]+='))"}"'
__safesh[ours]=0

# Only the top level can see the DEBUG trap, so it is printed from there, ahead of
# the report. The watch lets an open for appending pass without a look.
__safesh[quiet]='>>/dev/null 2>&"$((__safesh[ours]=1))"'
__safesh[hook]='{ \__safesh_note && { \builtin trap -p DEBUG >&0; \__safesh_hook "$@"; }; } '
__safesh[hook]+=${__safesh[quiet]}' || \__safesh_mute'

# Has the prompt expanded, unless a widget has called the hook. One that only shows
# variables needs nothing more than that.
__safesh_note() {
	case ${__safesh_code+nested}${__safesh[restored]}:${PS1-} in
	nested*) return 1 ;;
	:* | *\\[#!]* | *\$\(* | *\`* | *\$\{[[:space:]\|]* | *@P*) __safesh_note_with_terminal ;;
	*) __safesh[status]=$? __safesh[last]=$_ __safesh[prompt]=${PS1+${PS1@P}} ;;
	esac
}

# Bash parses the hook at every prompt, so the long redirection is in here. A prompt
# that runs commands is kept out of a watched line, as the user's elements are.
builtin eval '__safesh_note_with_terminal() {
	case ${__safesh[restored]}:${__safesh[watched]:+${PS1-}} in
	1:*\$\(* | 1:*\`* | 1:*\$\{[[:space:]\|]*)
		__safesh_unwrap "$_" && ((1))
		__safesh_first_prompt 0>&"$((__safesh[statuses],'"${__safesh[input]}"'))"'"${__safesh[close]}"'
		;;
	1:*) __safesh_first_prompt 0>&'"${__safesh[input]}${__safesh[close]}"' ;;
	*) __safesh_first_prompt '"${__safesh[lend]}${__safesh[close]}"' ;;
	esac
}
__safesh_restore() { [[ -n ${__safesh[restored]} ]] || ((1)) '"${__safesh[lend]}"'; }'

# The hook is there during the start-up files, in case Ctrl-C cuts them short. A copy
# that they make of it must do nothing later.
__safesh[early]='((__safesh[started])) || { '${__safesh[hook]}'; }' __safesh[started]=0
__safesh_before_rc() { PROMPT_COMMAND=("${PROMPT_COMMAND-}" "${__safesh[early]}"); }

# These go around each of the user's elements, to give it the terminal as its
# input. The definition is a command that nothing sees, in case no other is left.
__safesh[before]='{ \__safesh_unwrap "$_" && ((1)); } '${__safesh[quiet]}$'; {\n'
__safesh[after]=$'\n__safesh_end() { :; }; } 0>&"$((__safesh[ours]=0,__safesh[statuses],'${__safesh[input]}'))"'
__safesh[after]+=${__safesh[close]}
__safesh[wrapped]='' __safesh[plain]='' __safesh[late]=''
__safesh_wrapped=() __safesh_plain=()

# It fails if the repair line is to follow. Bash copies a function's body at each call,
# so what is seldom needed is kept out of those that run for every prompt.
__safesh_hook() {
	! { \typeset -F builtin || \typeset -F local; } || __safesh_free_builtins
	__safesh[stale]=''
	[[ ${__safesh[unwrapped]}${__safesh[repaired]}${PROMPT_COMMAND[*]: -1} == "${__safesh[hook]}" && ! -o emacs && ! -o vi ]] ||
		__safesh_check_stale
	__safesh_serve "$@"
	[[ -z ${__safesh[stale]} ]]
}

# Nothing may run after the hook. And bash's own editor would act on control keys in
# a line that the gate has passed; it can only be turned off from the top level.
__safesh_check_stale() {
	if [[ -n ${__safesh[unwrapped]} ]]; then
		__safesh[stale]=${__safesh[late]} __safesh[late]=''
	elif [[ ${PROMPT_COMMAND[*]: -1} != "${__safesh[hook]}" ]]; then
		__safesh[stale]=1
	fi
	[[ ! -o emacs && ! -o vi ]] || __safesh[stale]=1
	# What the repair line has not cured comes from PROMPT_COMMAND, and does not last.
	[[ -z ${__safesh[repaired]} ]] || __safesh[stale]='' __safesh[repaired]=''
}

# What can wait until the prompt is on its way.
__safesh_tidy() {
	if [[ -n ${__safesh[unwrapped]} || ${PROMPT_COMMAND[*]-} != "${__safesh[wrapped]}" ]]; then
		__safesh_wrap
	fi
	if [[ :${HISTIGNORE-}: != *':@UNRECORDED@*:'* ]]; then
		builtin printf -v HISTIGNORE %s "${HISTIGNORE:+$HISTIGNORE:}@UNRECORDED@*"
	fi
	builtin shopt -s cmdhist
}

# Works out both forms of PROMPT_COMMAND from whichever it holds. The hook goes
# last, but never first: assigning to the variable replaces the first element.
__safesh_sort_elements() {
	local element
	__safesh_plain=() __safesh_wrapped=() __safesh[started]=1
	for element in "${PROMPT_COMMAND[@]}"; do
		[[ $element != "${__safesh[hook]}" && $element != "${__safesh[early]}" ]] || continue
		element=${element//"${__safesh[early]}"/:}
		element=${element//"${__safesh[hook]}"/:}
		if [[ $element == *"${__safesh[before]}"*"${__safesh[after]}"* ]]; then
			element=${element//"${__safesh[before]}"/}
			element=${element//"${__safesh[after]}"/}
		fi
		__safesh_plain+=("$element")
		__safesh_wrapped+=("${element:+${__safesh[before]}$element${__safesh[after]}}")
	done
	__safesh_wrapped=("${__safesh_wrapped[@]-}" "${__safesh[hook]}")
	__safesh[plain]=${__safesh_plain[*]} __safesh[wrapped]=${__safesh_wrapped[*]}
}

__safesh_wrap() {
	if [[ -z ${__safesh[unwrapped]} || ${PROMPT_COMMAND[*]-} != "${__safesh[plain]}" ]]; then
		__safesh_sort_elements
	fi
	__safesh_may_assign || return
	PROMPT_COMMAND=("${__safesh_wrapped[@]}") __safesh[unwrapped]=''
}

__safesh_may_assign() { builtin printf -v PROMPT_COMMAND %s "${PROMPT_COMMAND-}"; }

# __safesh_unwrap LAST shows the user's elements PROMPT_COMMAND as they left it, for
# some of them edit it. Bash goes on with the copy that it has made. $? and $_ stay
# as they were, and `statuses` is arithmetic that puts PIPESTATUS back.
__safesh_unwrap() {
	local status=$? statuses=("${PIPESTATUS[@]}") i
	__safesh[statuses]="PIPESTATUS[0]=${statuses[0]-0}"
	for ((i = 1; i < ${#statuses[@]}; i++)); do
		__safesh[statuses]+=",PIPESTATUS[$i]=${statuses[i]}"
	done
	[[ -n ${__safesh[restored]} ]] || __safesh_restore
	# The input is the terminal if it is not bash that has run the element.
	[[ -z ${__safesh[unwrapped]} && -S /dev/fd/0 ]] || return "$status"
	((${#__safesh_tools[@]} + ${#__safesh_defined[@]} == 0)) || __safesh_restore_tools
	[[ -z ${__safesh[watched]} ]] || __safesh_await_watch
	if [[ ${PROMPT_COMMAND[*]-} != "${__safesh[wrapped]}" ]]; then
		[[ ${PROMPT_COMMAND[*]: -1} == "${__safesh[hook]}" ]] || __safesh[late]=1
		__safesh_sort_elements
	fi
	if __safesh_may_assign; then
		PROMPT_COMMAND=("${__safesh_plain[@]}") __safesh[unwrapped]=1
	fi
	builtin enable fc
	return "$status"
}

# Has the watch end the line now, so that what the user's elements write is no part of it.
__safesh_await_watch() {
	[[ -z ${FUNCNEST-} ]] || local FUNCNEST=0
	__safesh_free_builtins
	__safesh_leave_line
	__safesh_send over
	__safesh_obey
}

# __safesh_guard_trap LISTING keeps the DEBUG trap, as `trap -p` lists it, from
# firing on our commands. A case changes nothing that the trap can see.
__safesh_guard_trap() {
	[[ $1 == "trap -- '"[!\']* && $1 != "trap -- '"'@TRAP_GUARD@'* ]] || return 0
	builtin eval "builtin set -- $1"
	builtin trap -- '@TRAP_GUARD@'"${__safesh[apart]}$3"$'\n'"${__safesh[together]};; esac" DEBUG
}

# In a watched shell, these go around the trap, so that what it starts is no part of
# the line. A loop can set a variable and put it back without touching $? or $_.
__safesh[apart]='' __safesh[together]='' __safesh[none]=''
if [[ @WATCHED@ == true ]]; then
	__safesh[apart]='for @ORIGIN_VAR@ in "${__safesh[hooks]:-${@ORIGIN_VAR@-}}" "${@ORIGIN_VAR@-}${__safesh[none]:$((__safesh[pass]=0))}"; '
	__safesh[apart]+='do case $((__safesh[pass]++)) in 0) '
	__safesh[together]=';; *) __safesh_return "$?" "$_";; esac; done '
fi
__safesh_return() { return "$1"; }

# Hides the echo of the repair line by bash's own editor.
__safesh_mute() {
	local fd
	if [[ -z ${__safesh[muted]}${__safesh_code+nested} ]]; then
		exec {fd}>&2 2>/dev/null
		__safesh[muted]=$fd
	fi
}

# __safesh_repair LAST runs at the top level, and leaves $? and $_ as they were.
__safesh_repair() {
	local status=$?
	__safesh_free_builtins >/dev/null
	if [[ -n ${__safesh[restored]} ]]; then
		__safesh[shown]=1
	fi
	builtin set +o emacs +o vi
	__safesh[rebound]=1 __safesh[late]=''
	if [[ -n ${__safesh[muted]} ]]; then
		builtin eval "exec 2>&${__safesh[muted]} ${__safesh[muted]}>&-"
		__safesh[muted]='' __safesh[repaired]=1
	fi
	if ! __safesh_wrap; then
		# PROMPT_COMMAND is read-only, so this has to stand in for the hook.
		__safesh_restore
		__safesh[status]=$status __safesh[stale]='' __safesh[prompt]=${PS1+${PS1@P}}
		__safesh_serve
	fi
	return "$status"
}

__safesh_describe() { __safesh_send reply "${__safesh[enter]}" "${__safesh[lend]}" "${__safesh[close]}"; }
