# The hook for zsh. safesh fills in the words between at signs.
# Each hook first turns tracing off until it returns, and hides the trace of that.

# Says what is about to run: $1 as it was typed, and $3 with its aliases expanded.
__safesh_describe() {
	local __safesh_word __safesh_kind __safesh_expanding
	[[ $3 != *\$* ]] || __safesh_expanding=${3#*\$}
	[[ $1 != ' '* || ! -o histignorespace ]] || __safesh_kind=private
	builtin printf '%s\0' "${1:-$3}" "$__safesh_kind" "$3"
	for __safesh_word in ${(u)=${3[1,4000]//[^[:alnum:]_]/ }}; do
		(( ! ${+functions[$__safesh_word]} )) || builtin printf '%s\0' "$__safesh_word"
		[[ $__safesh_expanding == *$__safesh_word* ]] || continue
		# The hidden ones are zsh's own tables, such as $history. A value may stand whole, or be split into words.
		if [[ ${parameters[$__safesh_word]-} == (scalar|array|association)* && $parameters[$__safesh_word] != *-hide-* ]]; then
			builtin printf "$__safesh_word=%s\0" "${(@P)__safesh_word}" ${(P)=__safesh_word}
		fi
	done
}

__safesh_begin() {
	{ builtin emulate -L zsh +o xtrace +o verbose } 2>/dev/null
	__safesh_arrange
	[[ -x @SAFESH@ ]] || return 0
	# After exec, or a second reading of this, the session goes on.
	[[ ${SAFESH_SHELL-} == $$ ]] || builtin export SAFESH_SHELL=$$ @EXPORTS@
	local __safesh_guard=@GUARD@ __safesh_answer __safesh_try
	[[ $path[1] == "$__safesh_guard" ]] || path=("$__safesh_guard" "${(@)path:#$__safesh_guard}")
	builtin export SAFESH_LINE=unknown
	# A pipe would take one more process, in the line's way. Under a watch, the signal that the
	# description has ended may interrupt the start of safesh, which zsh gives status 127.
	for __safesh_try in 1 2 3; do
		__safesh_answer=$(@SAFESH@ init zsh --begin $$ < <(__safesh_describe "$@")) && builtin break
		(( $? == 127 && __safesh_try < 3 )) || return 0
	done
	builtin export SAFESH_TYPED_RM="${__safesh_answer%% *}" SAFESH_LINE="${__safesh_answer#* }"
}

__safesh_end() {
	{ builtin emulate -L zsh +o xtrace +o verbose } 2>/dev/null
	[[ -n ${SAFESH_LINE-} && ${SAFESH_SHELL-} == $$ && $ZSH_SUBSHELL == 0 ]] || return 0
	__safesh_arrange
	local __safesh_line=$SAFESH_LINE
	builtin export SAFESH_TYPED_RM=0 SAFESH_LINE=
	# After a job of its own, zsh would keep the terminal's modes as a stopped program has left them.
	[[ ! -x @SAFESH@ ]] || : "$(SAFESH_LINE=$__safesh_line @SAFESH@ init zsh --end)"
}

# The step begins after the other hooks and ends before them, so what they write is no part of it.
# Any line may change the hooks, so each of the two sees to that again.
__safesh_arrange() {
	builtin emulate -L zsh +o aliases
	builtin typeset -ga preexec_functions precmd_functions zshexit_functions
	preexec_functions=(${preexec_functions:#__safesh_begin} __safesh_begin)
	precmd_functions=(__safesh_end ${precmd_functions:#__safesh_end})
	zshexit_functions=(__safesh_end ${zshexit_functions:#__safesh_end})
	# A function named precmd runs before that list. In a redirection that changes nothing,
	# the call is not traced, and precmd still gets the $? and $pipestatus of the line.
	if (( ${+functions[precmd]} )) && [[ $functions[precmd] != *__safesh_end* ]]; then
		functions[precmd]="{ $functions[precmd]"$'\n} 2>&$((__safesh_end(), 2))'
	fi
}

builtin functions -M __safesh_end
__safesh_arrange
