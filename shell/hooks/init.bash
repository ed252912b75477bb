# The hook for a plain bash, from 3.2 on. safesh fills in the words between at signs.
# shellcheck disable=SC2016,SC2034,SC2154,SC2317

# Says what is about to run. Bash tells that only through its history. If that has not
# grown, the line is the last one again, or else it is one that the history leaves out.
__safesh_describe() {
	local __safesh_text __safesh_word __safesh_guess='' IFS=$' \t\n'
	__safesh_text=$(HISTTIMEFORMAT='' builtin history 1)
	if [[ ! -o history ]]; then
		__safesh_text='' __safesh_guess=1
	elif [[ $__safesh_text == "${__safesh_previous-}" ]]; then
		[[ ${HISTCONTROL-} != *ignore[sb]* && -z ${HISTIGNORE-} && -n $__safesh_text ]] || __safesh_guess=1
	fi
	# An entry is a number, a star or a space, a space and the line.
	__safesh_text=${__safesh_text#*[0-9][ *] }
	builtin printf '%s\0' "$__safesh_text" "$__safesh_guess"
	builtin alias -p
	builtin printf '\0'
	__safesh_text=${__safesh_text:0:1000}
	for __safesh_word in ${__safesh_text//[^a-zA-Z0-9_]/ }; do
		! builtin declare -F "$__safesh_word" >/dev/null || builtin printf '%s\0' "$__safesh_word"
		if [[ $__safesh_word == [a-zA-Z]* && -n ${!__safesh_word-} ]]; then
			builtin printf '%s\0' "$__safesh_word=${!__safesh_word}"
		fi
	done 2>/dev/null
}

# Runs in a subshell, and prints the values of SAFESH_TYPED_RM and SAFESH_LINE.
__safesh_begin() {
	builtin set +eETx
	builtin trap - DEBUG ERR RETURN
	[[ -x @SAFESH@ ]] && __safesh_describe | @SAFESH@ init bash --begin $$ || builtin printf '0 '
}

# Follows each line, and gets ready for the next.
__safesh_end() {
	local __safesh_status=$? __safesh_guard=@GUARD@ __safesh_rest=":${PATH-}:"
	if [[ ${SAFESH_SHELL-} != "$$" ]]; then
		builtin export SAFESH_SHELL=$$ @EXPORTS@
	elif [[ -n ${SAFESH_LINE-} && -x @SAFESH@ ]]; then
		@SAFESH@ init bash --end || ((1))
	fi
	builtin export SAFESH_TYPED_RM=0 SAFESH_LINE=''
	if [[ $__safesh_rest != ":$__safesh_guard:"* ]]; then
		__safesh_rest=${__safesh_rest//":$__safesh_guard:"/:}
		PATH=$__safesh_guard${__safesh_rest%:}
	fi
	__safesh_previous=$(HISTTIMEFORMAT='' builtin history 1)
	__safesh_answers=()
	"$__safesh_arm"
	return "$__safesh_status"
}

# From 4.4 on, bash expands PS0 before any part of a line has run. Only an expansion can set a
# variable there. All of this one is the key of an element that is not set, so it prints nothing.
__safesh_arm_prompt() {
	local answer='__safesh_answers[\#]' expansion
	expansion='${__safesh_none[.${'$answer':=$(__safesh_begin)}${SAFESH_LINE:=${'$answer'#* }}$((SAFESH_TYPED_RM=${'$answer'%% *}))]-}'
	[[ ${PS0-} == *"$expansion"* ]] || PS0=${PS0-}$expansion
}

# An older bash has only the DEBUG trap, which a line in parentheses does not fire. Without
# SAFESH_LINE the rm guard makes a step of its own for such a line.
__safesh_arm_trap() {
	builtin unset SAFESH_LINE
	__safesh_armed=1
}

# Its argument keeps $_, and its status keeps $?, for a trap that follows.
__safesh_trap() {
	local __safesh_status=$? __safesh_answer
	if [[ -n ${__safesh_armed-} && -z ${COMP_LINE-} && ${PROMPT_COMMAND[*]-} != *"$BASH_COMMAND"* ]]; then
		__safesh_armed=''
		__safesh_answer=$(__safesh_begin)
		builtin export SAFESH_TYPED_RM="${__safesh_answer%% *}" SAFESH_LINE="${__safesh_answer#* }"
	fi
	return "$__safesh_status"
}

# At safesh's own prompt each line is a step already.
if [[ $- == *i* ]] && ! builtin declare -F __safesh_serve >/dev/null; then
	if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)) && builtin shopt -q promptvars; then
		builtin declare -gA __safesh_none
		__safesh_arm=__safesh_arm_prompt
	elif [[ $(builtin trap -p DEBUG) != *__safesh_trap* ]]; then
		__safesh_arm=__safesh_arm_trap
		builtin eval "__safesh_earlier=($(builtin trap -p DEBUG))"
		builtin trap -- '__safesh_trap "$_" && : "$_"'$'\n'"${__safesh_earlier[2]:-: \"\$_\"}" DEBUG
	fi
	[[ ${PROMPT_COMMAND[*]-} == *__safesh_end* ]] || PROMPT_COMMAND=${PROMPT_COMMAND:+$PROMPT_COMMAND$'\n'}__safesh_end
fi

