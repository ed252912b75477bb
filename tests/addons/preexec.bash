# A stand-in for bash-preexec, which is in no package. Like it, this installs itself
# from the first prompt, keeps its two commands at the ends of PROMPT_COMMAND by
# editing every element, and takes the first DEBUG trap after them for the user's command.

pre_first() {
	pre_status=$?
	pre_arrange
	echo "precmd $pre_status"
}

pre_last() { pre_armed=1; }

pre_trap() {
	[[ -t 1 && -n $pre_armed && -z ${READLINE_POINT-}${COMP_POINT-} ]] || return 0
	pre_armed=''
	[[ $BASH_COMMAND == pre_first ]] || echo "preexec $(HISTTIMEFORMAT='' history 1)"
}

pre_arrange() {
	local IFS=$'\n' element line kept elements=()
	[[ ${PROMPT_COMMAND[*]} != pre_first$'\n'*pre_last ]] || return 0
	echo arranging
	for element in "${PROMPT_COMMAND[@]}"; do
		kept=()
		for line in $element; do
			[[ $line == pre_@(first|last|install) ]] || kept+=("$line")
		done
		((${#kept[@]} == 0)) || elements+=("${kept[*]}")
	done
	PROMPT_COMMAND=("pre_first${elements[0]:+$'\n'}${elements[0]-}" "${elements[@]:1}" pre_last)
}

pre_install() {
	trap pre_trap DEBUG
	pre_first
	pre_last
}

PROMPT_COMMAND+=(pre_install)
