# Bash completion for safesh: commands, flags, IDs and kept paths.

# _safesh_kept PROGRAM WORD offers the kept paths that begin with WORD, and IDs too if
# there is no operand yet.
_safesh_kept() {
	local word=$2 other candidate ids=1
	for other in "${COMP_WORDS[@]:2:COMP_CWORD-2}"; do
		[[ $other =~ ^[0-9a-f]{4,8}$ ]] && ids=
	done
	[[ ${COMP_WORDS[1]} == list ]] && ids=
	case $word in
	[\'\"]*) word=${word:1} ;;
	\~/*) word=$HOME${word:1} ;;
	*) word=${word//\\/} ;;
	esac
	while IFS= read -r candidate; do
		[[ $ids || ! $candidate =~ ^[0-9a-f]{8}$ ]] && COMPREPLY+=("$candidate")
	done < <("$1" list --complete -- "$word" 2>/dev/null)
	compopt -o filenames 2>/dev/null
	[[ ${COMPREPLY[*]} == */ ]] && compopt -o nospace 2>/dev/null
	return 0
}

_safesh() {
	local current=${2-${COMP_WORDS[COMP_CWORD]}} previous=${COMP_WORDS[COMP_CWORD - 1]} words
	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		words='check validate review list show undo redo purge log wrap demo setup hook doctor --ask --help --version -c -l'
	else
		case ${COMP_WORDS[1]} in
		check | validate) words='--json' ;;
		list | log) words='--all --json' ;;
		show) words='--diff --json' ;;
		undo) words='--to --force --git --dry-run' ;;
		redo) words='--force --dry-run' ;;
		purge) words='--all --routine --older-than' ;;
		setup) words='claude codex copilot gemini opencode pi qwen --dry-run --remove --hook --shell' ;;
		hook) words='claude codex copilot gemini qwen --files' ;;
		wrap)
			((COMP_CWORD == 2)) && mapfile -t COMPREPLY < <(compgen -c -- "$current")
			return 0
			;;
		*) return 0 ;;
		esac
		case ${COMP_WORDS[1]}:$previous:$current in
		undo:--to:*) return 0 ;; # bash offers what exists
		purge:--older-than:*) words='1h 1d 7d' ;;
		*:*:-*) ;;
		list:* | show:* | undo:* | purge:*)
			_safesh_kept "${COMP_WORDS[0]}" "$current"
			return 0
			;;
		esac
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _safesh safesh
