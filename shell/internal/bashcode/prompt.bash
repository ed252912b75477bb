# The prompts, which safesh prints in bash's stead.
# shellcheck disable=SC2016,SC2034,SC2154

# Outside the real prompt \! counts the last command instead of the next, and what \#
# counts differs between releases, and includes commands of ours.
__safesh[number]=1 __safesh[last]=''

# Each arm is one command, so that the prompt sees the user's $? and PIPESTATUS.
__safesh_first_prompt() {
	case ${PS1-} in
	*\\[#!]*)
		__safesh[status]=$? __safesh[last]=$_ __safesh[prompt]=${PS1//'\!'/${HISTCMD-}} \
			__safesh[prompt]=${__safesh[prompt]//'\#'/${__safesh[number]}} \
			__safesh[prompt]=${__safesh[prompt]@P}
		;;
	*) __safesh[status]=$? __safesh[last]=$_ __safesh[prompt]=${PS1+${PS1@P}} ;;
	esac
	((1))
}

__safesh_second_prompt() {
	{ __safesh[prompt]=${PS2+${PS2@P}}; } 0<&"${__safesh[input]}"
	__safesh_send reply "${__safesh[prompt]}"
}

# Answers with PS0, so that the commands in it are over before a watched line begins.
__safesh_announce() {
	__safesh[prompt]=''
	__safesh_attend '__safesh_return "${__safesh[status]}" "${__safesh[last]}" && ((1)); __safesh[prompt]=${PS0+${PS0@P}}'
	__safesh_send reply "${__safesh[prompt]}"
}

# __safesh_blank COUNT [SHOWN] hides the prompts from bash, which would print them again.
# COUNT is 1 if the coming command is the user's. PS0 is bash's to print, unless SHOWN.
__safesh_blank() {
	[[ $- != *a* && -z ${__safesh[unexported]} ]] || __safesh_unexport
	__safesh[PS0]=${PS0-} __safesh[PS1]=${PS1-} __safesh[PS2]=${PS2-} __safesh[histchars]=${histchars-!^#} __safesh[restored]=''
	((__safesh[number] += $1, $# == 1)) || builtin printf -v PS0 ''
	builtin printf -v PS1 ''
	builtin printf -v PS2 ''
	builtin printf -v histchars '' || builtin set +H
	# See history.bash.
	builtin enable -n fc
}

# Under set -a, to put the prompts back exports them. That is mended after each command.
__safesh[unexported]=''
__safesh_unexport() {
	local name
	if [[ -z ${__safesh[unexported]} ]]; then
		for name in PS0 PS1 PS2 histchars; do
			[[ -v $name && ${!name@a} == *x* ]] || __safesh[unexported]+="$name "
		done
	fi
	builtin eval "builtin export -n ${__safesh[unexported]} __safesh"
	[[ $- == *a* ]] || __safesh[unexported]=''
}
