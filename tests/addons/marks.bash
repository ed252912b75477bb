# A stand-in for the shell integration of VS Code. It takes PROMPT_COMMAND over, wraps
# the prompt, and marks a command's start from the first DEBUG trap after the prompt.

marks_running=1 marks_earlier=${PROMPT_COMMAND-}

marks_trap() {
	((!marks_running)) || return 0
	marks_running=1
	[[ $BASH_COMMAND == marks_prompt ]] || printf '\e]633;E;%s\a\e]633;C\a' "$BASH_COMMAND"
}

marks_prompt() {
	printf '\e]633;D;%s\a' "$?"
	eval "$marks_earlier"
	[[ $PS1 == *633* ]] || PS1='\[\e]633;A\a\]'$PS1'\[\e]633;B\a\]'
	marks_running=0
}

trap marks_trap DEBUG
PROMPT_COMMAND=marks_prompt
