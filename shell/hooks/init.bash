# The hook for a plain bash, from 3.2 on. safesh fills in the words between at signs.
# Names with two underscores before safesh are those of its own prompt.
# To stay out of set -x, what bash calls runs without stderr, and has the real one as descriptor 29.
# shellcheck disable=SC2016,SC2034,SC2154,SC2317

# Says what is about to run. Bash tells that only through its history. If that has not
# grown, the line is the last one again, or else it is one that the history leaves out.
_safesh_describe() {
	local _safesh_text _safesh_word _safesh_values _safesh_kind='' IFS=$' \t\n'
	_safesh_text=$(HISTTIMEFORMAT='' builtin history 1)
	if [[ ! -o history ]]; then
		_safesh_text='' _safesh_kind=guess
	elif [[ $_safesh_text == "${_safesh_previous-}" ]]; then
		[[ ${HISTCONTROL-} != *ignore[sb]* && -z ${HISTIGNORE-} && -n $_safesh_text ]] || _safesh_kind=guess
	fi
	if ! builtin shopt -q cmdhist; then
		_safesh_kind=${_safesh_kind:-part}
		_safesh_text=$(_safesh_entries "${_safesh_previous-}" "$_safesh_text")
	else
		# The history may have left out any of several pasted lines.
		((${#_safesh_answers[@]} == 0)) || _safesh_kind=${_safesh_kind:-part}
		# An entry is a number, a star or a space, a space and the line.
		_safesh_text=${_safesh_text#*[0-9][ *] }
	fi
	builtin printf '%s\0' "$_safesh_text" "$_safesh_kind"
	builtin alias -p
	builtin printf '\0'
	_safesh_text=${_safesh_text:0:1000}
	for _safesh_word in ${_safesh_text//[^a-zA-Z0-9_]/ }; do
		! builtin declare -F "$_safesh_word" >/dev/null || builtin printf '%s\0' "$_safesh_word"
		_safesh_values="${_safesh_word}[@]"
		[[ $_safesh_word != [a-zA-Z]* || $_safesh_text != *\$*"$_safesh_word"* ]] || builtin printf "$_safesh_word=%s\0" "${!_safesh_values}"
	done 2>/dev/null
}

# _safesh_entries OLD NEW prints the history's lines after one entry, up to the latest.
# Without cmdhist, each line of a command is an entry.
_safesh_entries() {
	local old new line
	builtin read -r old _ <<<"${1/\*/ }"
	builtin read -r new _ <<<"${2/\*/ }"
	[[ -z $new ]] || HISTTIMEFORMAT='' builtin history $((new > old ? new - old : 1)) | while builtin read -r line; do
		builtin printf '%s\n' "${line#*[0-9][ *] }"
	done
}

# Runs in a subshell, and prints the values of SAFESH_TYPED_RM and SAFESH_LINE.
_safesh_begin() {
	builtin set +euET
	builtin trap - DEBUG ERR RETURN
	[[ -x @SAFESH@ ]] && _safesh_describe | @SAFESH@ init bash --begin $$ || builtin printf '0 unknown'
}

# _safesh_end [FD] follows each line. FD is the real stderr. It also turns tracing off for
# a moment, since BASH_XTRACEFD may send that elsewhere.
_safesh_end() {
	local _safesh_status=$? _safesh_options=$-
	builtin set +xv
	_safesh_finish 2>&"${1-2}"
	[[ $_safesh_options != *v* ]] || builtin set -v
	[[ $_safesh_options != *x* ]] || builtin set -x
	return "$_safesh_status"
}

# Ends the line's step, and gets ready for the next.
_safesh_finish() {
	local _safesh_guard=@GUARD@ _safesh_rest=":${PATH-}:" _safesh_line=${SAFESH_LINE-}
	builtin export SAFESH_TYPED_RM=0 SAFESH_LINE='' SAFESH_HOOK_LOST=0
	_safesh_caller=${PROMPT_COMMAND[*]-}
	if [[ $_safesh_rest != ":$_safesh_guard:"* ]]; then
		_safesh_rest=${_safesh_rest//":$_safesh_guard:"/:}
		PATH=$_safesh_guard${_safesh_rest%:}
	fi
	_safesh_previous=$(HISTTIMEFORMAT='' builtin history 1)
	_safesh_answers=()
	if [[ -z $_safesh_ps0 ]]; then
		# A line in parentheses fires no trap. Without a value here, the rm guard makes a step of its own for it.
		builtin unset SAFESH_LINE
		builtin export SAFESH_LINE
	elif [[ ${PS0-} != *"$_safesh_ps0"* ]]; then
		PS0=${PS0-}$_safesh_ps0
	fi
	_safesh_unexport
	if [[ ${SAFESH_SHELL-} != "$$" ]]; then
		builtin export SAFESH_SHELL=$$ @EXPORTS@
	elif [[ -n $_safesh_line && -x @SAFESH@ ]]; then
		# If Ctrl-C killed its child, bash would give up the rest of PROMPT_COMMAND, with tracing still off.
		# Stopped, it would hold the checkpoint.
		(
			builtin trap : INT
			builtin trap '' TSTP
			SAFESH_LINE=$_safesh_line @SAFESH@ init bash --end || ((1))
		)
	fi
}

# Has bash call _safesh_end before each prompt.
_safesh_attach() {
	PROMPT_COMMAND=${PROMPT_COMMAND:+$PROMPT_COMMAND$'\n'}$_safesh_hook
}

# Prints 1 if PROMPT_COMMAND still leads to _safesh_end, and else 0. The one that last called it does, whatever its text.
_safesh_is_attached() {
	case ${PROMPT_COMMAND[*]-} in
	"${_safesh_caller-}" | *_safesh_end*) builtin echo 1 ;;
	*) builtin echo 0 ;;
	esac
}

# Under set -a, bash exports all that is assigned or defined. A part of the hook is of no use to another shell.
_safesh_unexport() {
	builtin export -n PS0 "${!_safesh_@}"
	builtin export -fn _safesh _safesh_{describe,entries,begin,end,finish,attach,is_attached,unexport,plan}
	[[ $- != *a* ]] || builtin export -n PROMPT_COMMAND
}

# _safesh_plan EARLIER works out how _safesh_begin is to be called. EARLIER is what `trap -p DEBUG`
# has printed. The call is an expansion, which leaves $?, $_ and PIPESTATUS alone, and sets the variables.
# Before it comes the mending of a PROMPT_COMMAND that a line has replaced.
_safesh_plan() {
	# Tracing is turned off in a command whose own trace is hidden. Bash 3.2 cannot parse braces in that place.
	local untraced='if builtin set +xv; then :; fi &>/dev/null; '
	local earlier own='' answer='_safesh_answers[KEY]' call mend version=$((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1]))
	call='${'$answer':=$('$untraced'_safesh_begin 2>&FD)}${SAFESH_LINE:=${'$answer'#* }}$((SAFESH_TYPED_RM=0${'$answer'%% *}))'
	if ((version >= 404)) && builtin shopt -q promptvars; then
		# An expansion can add an element, but not add to a string. Before 5.1 bash runs only the first, so doctor is told.
		mend='${PROMPT_COMMAND[99]:=$_safesh_hook}'
		((version >= 501)) || mend='$((SAFESH_HOOK_LOST=$$))'
		# It is done if a line is still open and _safesh_is_attached prints 0, the only index at which a string is set.
		mend='${SAFESH_LINE:+${_safesh_hook[$('$untraced'_safesh_is_attached)]+'$mend'}}'
		# PS0 comes before any part of a line, also of each pasted one. As the key of an element that is not set, the call prints nothing.
		builtin declare -gA _safesh_none
		call=${call/FD/2}
		_safesh_ps0='${_safesh_none[.'$mend${call//KEY/\\#}']-}'
	else
		_safesh_ps0=''
		call=${call/FD/29}
		# This is _safesh_is_attached without a subshell for each command. The rest of the start-up file is left alone.
		mend='case ${_safesh_caller+.${PROMPT_COMMAND[*]-}} in "" | ".${_safesh_caller-}" | *_safesh_end*) ;; '
		mend=$mend'*) _safesh_attach "$_"; _safesh_end 29 "$_" ;; esac; '
		# A command is not typed if it completes a word, or if PROMPT_COMMAND has it as whole words.
		own=$mend'case " ${PROMPT_COMMAND[*]-} ${COMP_LINE+$BASH_COMMAND} " in *[^[:alnum:]_/]"$BASH_COMMAND"[^[:alnum:]_/]*) ;; '
		own=$own'*) case '${call//KEY/0}' in esac ;; esac;'
	fi
	_safesh_trap=''
	[[ $1 != *_safesh_* ]] || return 0
	# Many a trap takes the first command after its part of PROMPT_COMMAND for the user's, so it must not see ours.
	builtin eval "earlier=($1)"
	[[ ${earlier[2]-} != - ]] || builtin set -- '' # as posix mode says that there is none
	# One without a command, such as a comment, cannot stand between braces.
	local braced="{ ${earlier[2]-}"$'\n}'
	if [[ -n $1 ]] && (builtin eval "_safesh_trial() $braced") 2>/dev/null; then
		_safesh_trap='case $BASH_COMMAND in _safesh_end*) ;; *) '$braced' 2>&29 ;; esac; '
	fi
	_safesh_trap=$_safesh_trap$own
	[[ -z $_safesh_trap ]] || _safesh_trap="{ $_safesh_trap } 29>&2 2>/dev/null"
}

# At safesh's own prompt each line is a step already.
if [[ $- == *i* ]] && ! builtin declare -F __safesh_serve >/dev/null; then
	# It passes on the line's status. Before &&, that is no error for set -e, and the empty loop is in no trace.
	_safesh_hook='{ _safesh_end 29 && for _ in; do :; done; } 29>&2 2>/dev/null'
	_safesh_plan "$(builtin trap -p DEBUG)"
	if [[ "${PROMPT_COMMAND[*]-} ${precmd_functions[*]-}" == *_safesh_end* ]]; then
		:
	elif [[ -n ${bash_preexec_imported-}${__bp_imported-} ]]; then
		# bash-preexec has to come last in PROMPT_COMMAND, or it misses the first line.
		precmd_functions+=(_safesh_end)
	else
		_safesh_attach
	fi
	# The rest of the start-up file is no typed line.
	_safesh_answers=('0 ')
	[[ -z $_safesh_trap ]] || builtin trap -- "$_safesh_trap" DEBUG
fi
_safesh_unexport

