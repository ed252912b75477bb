# Bash completion for safesh.
_safesh() {
	local current=${COMP_WORDS[COMP_CWORD]} words
	if ((COMP_CWORD == 1)); then
		words='check validate review undo purge log demo setup hook doctor --ask --help --version -c -l'
	else
		case ${COMP_WORDS[1]} in
		check | validate | log) words='--json' ;;
		purge) words='--all' ;;
		setup) words='claude codex copilot gemini opencode pi qwen --dry-run --remove' ;;
		hook) words='claude codex copilot gemini qwen' ;;
		*) return ;;
		esac
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _safesh safesh
