# What an interactive bash needs besides serve.bash: the hook that keeps itself
# last in PROMPT_COMMAND, the prompts and the key bindings. safesh fills in the
# words between at signs.
# shellcheck disable=SC2016,SC2034,SC2154

if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 501)); then
	__safesh_send old "$BASH_VERSION"
	exit 126
fi

# Bash keeps the terminal on descriptor 255, which no child inherits.
__safesh[close]=" ${__safesh[input]}<&-"
if [[ -t 255 && /dev/fd/255 -ef /dev/fd/${__safesh[input]} ]]; then
	exec @INPUT_FD@<&-
	__safesh[input]=255 __safesh[close]=''
fi

# While bash reads a command, its prompts and history characters are blank. No
# command can put them back, since it would change $?, $_ and PIPESTATUS, so this
# redirection does it as it hands the user's input to the line.
__safesh[enter]='0>&"${__safesh[input]%"-${__safesh[restored]:-'
__safesh[enter]+='${PS0:=${__safesh[PS0]}}${PS1:=${__safesh[PS1]}}${PS2:=${__safesh[PS2]}}'
__safesh[enter]+='${histchars:=${__safesh[histchars]}}${__safesh[restored]:=1}}"}"'
__safesh[hook]='{ \__safesh_note '${__safesh[enter]}${__safesh[close]}'; \__safesh_hook "$@" || ((1)); } >/dev/null 2>&1'
__safesh[hook]+='; { ((!__safesh[stale])); } >/dev/null 2>&1 || \__safesh_mute'

# One command, so that the prompt sees the user's $? and PIPESTATUS. Outside the
# real prompt, \! and \# count the last command instead of the next.
__safesh[number]='\#'
__safesh_note() {
	case ${PS1-} in
	*\\[#!]*)
		__safesh[status]=$? __safesh[prompt]=${PS1//'\!'/${HISTCMD-}} \
			__safesh[prompt]=${__safesh[prompt]//'\#'/$((${__safesh[number]@P} + 1))} \
			__safesh[prompt]=${__safesh[prompt]@P}
		;;
	*) __safesh[status]=$? __safesh[prompt]=${PS1+${PS1@P}} ;;
	esac
}

__safesh_hook() {
	__safesh[stale]=''
	if [[ ${PROMPT_COMMAND[*]-} != "${__safesh[installed]}" ]]; then
		[[ ${PROMPT_COMMAND[*]: -1} == "${__safesh[hook]}" ]] || __safesh[stale]=1
		__safesh_install
	fi
	if [[ -o emacs || -o vi ]]; then
		# Bash's own editor would act on control keys in a line that the gate has
		# passed. It can only be turned off from the top level, and echoes until then.
		__safesh[stale]=1
	fi
	# What the repair line has not cured comes from PROMPT_COMMAND, and does not last.
	[[ -z ${__safesh[repaired]} ]] || __safesh[stale]='' __safesh[repaired]=''
	if [[ :${HISTIGNORE-}: != *':@UNRECORDED@*:'* ]]; then
		builtin printf -v HISTIGNORE %s "${HISTIGNORE:+$HISTIGNORE:}@UNRECORDED@*"
	fi
	builtin shopt -s cmdhist
	__safesh_serve "$@"
}

# Puts the hook last, but never first: assigning to PROMPT_COMMAND replaces only
# the first element. The user's elements get the terminal as their input.
__safesh_install() {
	local element code elements=() open=$'{ \n' close=$'\n} '${__safesh[enter]}${__safesh[close]}
	for element in "${PROMPT_COMMAND[@]}"; do
		[[ $element != "${__safesh[hook]}" ]] || continue
		element=${element//"${__safesh[hook]}"/:}
		if [[ $element == *"$close"* ]]; then
			element=${element/"$open"/}
			element=${element/"$close"/}
		fi
		code=${element//[[:space:]]/}
		[[ -z $code || $code == '#'* ]] || element=$open$element$close
		elements+=("$element")
	done
	builtin unset PROMPT_COMMAND || return
	PROMPT_COMMAND=("${elements[@]-}" "${__safesh[hook]}")
	__safesh[installed]=${PROMPT_COMMAND[*]}
}

# Hides the echo of the repair line by bash's own editor.
__safesh_mute() {
	local fd
	if [[ -z ${__safesh[muted]} ]]; then
		exec {fd}>&2 2>/dev/null
		__safesh[muted]=$fd
	fi
}

# __safesh_repair LAST runs at the top level, and leaves $? and $_ as they were.
__safesh_repair() {
	local status=$?
	if [[ -n ${__safesh[restored]} ]]; then
		__safesh[shown]=1
	fi
	builtin set +o emacs +o vi
	__safesh[rebound]=1
	if [[ -n ${__safesh[muted]} ]]; then
		builtin eval "exec 2>&${__safesh[muted]} ${__safesh[muted]}>&-"
		__safesh[muted]='' __safesh[repaired]=1
	fi
	if ! __safesh_install; then
		# PROMPT_COMMAND is read-only, so this has to stand in for the hook.
		__safesh_restore
		__safesh[status]=$status __safesh[stale]='' __safesh[prompt]=${PS1+${PS1@P}}
		__safesh_serve
	fi
	return "$status"
}

__safesh_restore() { builtin eval ": ${__safesh[enter]}"; }

# __safesh_blank QUIET hides the prompts from bash, which would print them again.
# PS0 is bash's to print, unless the coming command is not the user's.
__safesh_blank() {
	__safesh[PS0]=${PS0-} __safesh[PS1]=${PS1-} __safesh[PS2]=${PS2-} __safesh[histchars]=${histchars-!^#}
	__safesh[restored]=''
	[[ -z $1 ]] || builtin printf -v PS0 ''
	builtin printf -v PS1 ''
	builtin printf -v PS2 ''
	builtin printf -v histchars '' || builtin set +H
}

__safesh_describe() { __safesh_send reply "${__safesh[enter]}" "${__safesh[close]}"; }

__safesh_second_prompt() {
	{ __safesh[prompt]=${PS2+${PS2@P}}; } 0<&"${__safesh[input]}"
	__safesh_send reply "${__safesh[prompt]}"
}

__safesh_bindings() {
	local keymap
	__safesh_open reply
	{
		builtin printf '%s\0' "${COMP_WORDBREAKS-}"
		builtin bind -v
		for keymap in emacs vi-insert vi-command; do
			builtin printf '\0'
			builtin bind -m "$keymap" -p
			builtin printf '\0'
			builtin bind -m "$keymap" -s
			builtin printf '\0'
			builtin bind -m "$keymap" -X
		done
	} >&0 0<&"${__safesh[input]}"
	__safesh_close
}

# With bash's editor off, the builtin works but warns.
bind() {
	__safesh[rebound]=1
	builtin bind "$@" 2>/dev/null || builtin bind "$@" >/dev/null
}

# __safesh_widget COMMAND LINE POINT runs what `bind -x` tied to a key.
__safesh_widget() {
	local -x READLINE_LINE=$2 READLINE_POINT=$3 READLINE_MARK=0
	builtin eval "$1" 0<&"${__safesh[input]}" 1>&0 2>&0
	__safesh_send reply "$READLINE_LINE" "$READLINE_POINT"
}
