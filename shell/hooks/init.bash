# The hook for a plain bash, from 3.2 on. safesh fills in the words between at signs.
# Names with two underscores before safesh are those of its own prompt.
# shellcheck disable=SC2016,SC2034,SC2154,SC2317

# Says what is about to run. Bash tells that only through its history. If that has not
# grown, the line is the last one again, or else it is one that the history leaves out.
_safesh_describe() {
	local _safesh_text _safesh_word _safesh_guess='' IFS=$' \t\n'
	_safesh_text=$(HISTTIMEFORMAT='' builtin history 1)
	if [[ ! -o history ]]; then
		_safesh_text='' _safesh_guess=1
	elif [[ $_safesh_text == "${_safesh_previous-}" ]]; then
		[[ ${HISTCONTROL-} != *ignore[sb]* && -z ${HISTIGNORE-} && -n $_safesh_text ]] || _safesh_guess=1
	fi
	# An entry is a number, a star or a space, a space and the line.
	_safesh_text=${_safesh_text#*[0-9][ *] }
	builtin printf '%s\0' "$_safesh_text" "$_safesh_guess"
	builtin alias -p
	builtin printf '\0'
	_safesh_text=${_safesh_text:0:1000}
	for _safesh_word in ${_safesh_text//[^a-zA-Z0-9_]/ }; do
		! builtin declare -F "$_safesh_word" >/dev/null || builtin printf '%s\0' "$_safesh_word"
		if [[ $_safesh_word == [a-zA-Z]* && -n ${!_safesh_word-} ]]; then
			builtin printf '%s\0' "$_safesh_word=${!_safesh_word}"
		fi
	done 2>/dev/null
}

# Runs in a subshell, and prints the values of SAFESH_TYPED_RM and SAFESH_LINE.
_safesh_begin() {
	builtin set +eETx
	builtin trap - DEBUG ERR RETURN
	[[ -x @SAFESH@ ]] && _safesh_describe | @SAFESH@ init bash --begin $$ || builtin printf '0 '
}

# Follows each line, and gets ready for the next.
_safesh_end() {
	local _safesh_status=$? _safesh_guard=@GUARD@ _safesh_rest=":${PATH-}:"
	if [[ ${SAFESH_SHELL-} != "$$" ]]; then
		builtin export SAFESH_SHELL=$$ @EXPORTS@
	elif [[ -n ${SAFESH_LINE-} && -x @SAFESH@ ]]; then
		@SAFESH@ init bash --end || ((1))
	fi
	builtin export SAFESH_TYPED_RM=0 SAFESH_LINE=''
	if [[ $_safesh_rest != ":$_safesh_guard:"* ]]; then
		_safesh_rest=${_safesh_rest//":$_safesh_guard:"/:}
		PATH=$_safesh_guard${_safesh_rest%:}
	fi
	_safesh_previous=$(HISTTIMEFORMAT='' builtin history 1)
	_safesh_answers=()
	"$_safesh_arm"
	return "$_safesh_status"
}

# From 4.4 on, bash expands PS0 before any part of a line has run. Only an expansion can set a
# variable there. All of this one is the key of an element that is not set, so it prints nothing.
_safesh_arm_prompt() {
	local answer='_safesh_answers[\#]' expansion
	expansion='${_safesh_none[.${'$answer':=$(_safesh_begin)}${SAFESH_LINE:=${'$answer'#* }}$((SAFESH_TYPED_RM=${'$answer'%% *}))]-}'
	[[ ${PS0-} == *"$expansion"* ]] || PS0=${PS0-}$expansion
}

# An older bash has only the DEBUG trap, which a line in parentheses does not fire. Without
# SAFESH_LINE the rm guard makes a step of its own for such a line.
_safesh_arm_trap() {
	builtin unset SAFESH_LINE
	_safesh_armed=1
}

# Its argument keeps $_, and its status keeps $?, for a trap that follows.
_safesh_trap() {
	local _safesh_status=$? _safesh_answer
	if [[ -n ${_safesh_armed-} && -z ${COMP_LINE-} && ${PROMPT_COMMAND[*]-} != *"$BASH_COMMAND"* ]]; then
		_safesh_armed=''
		_safesh_answer=$(_safesh_begin)
		builtin export SAFESH_TYPED_RM="${_safesh_answer%% *}" SAFESH_LINE="${_safesh_answer#* }"
	fi
	return "$_safesh_status"
}

# _safesh_plan_trap OWN EARLIER words a new DEBUG trap. EARLIER is what `trap -p` has printed. Many such
# traps take the first command after their part of PROMPT_COMMAND for the user's, so none sees ours.
_safesh_plan_trap() {
	local words
	builtin eval "words=($2)"
	[[ -n $1$2 && $2 != *_safesh_end* ]] || return 0
	_safesh_new_trap='case $BASH_COMMAND in _safesh_end) ;; *) '$1$'\n'${words[2]:-': "$_"'}$'\n;; esac'
}

# At safesh's own prompt each line is a step already.
if [[ $- == *i* ]] && ! builtin declare -F __safesh_serve >/dev/null; then
	_safesh_new_trap=''
	if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)) && builtin shopt -q promptvars; then
		builtin declare -gA _safesh_none
		_safesh_arm=_safesh_arm_prompt
		_safesh_plan_trap '' "$(builtin trap -p DEBUG)"
	else
		_safesh_arm=_safesh_arm_trap
		_safesh_plan_trap '_safesh_trap "$_" && : "$_"' "$(builtin trap -p DEBUG)"
	fi
	[[ ${PROMPT_COMMAND[*]-} == *_safesh_end* ]] || PROMPT_COMMAND=${PROMPT_COMMAND:+$PROMPT_COMMAND$'\n'}_safesh_end
	[[ -z $_safesh_new_trap ]] || builtin trap -- "$_safesh_new_trap" DEBUG
fi

