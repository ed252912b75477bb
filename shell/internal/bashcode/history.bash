# The history list stays bash's own, and so does saving it to HISTFILE.
# shellcheck disable=SC2016,SC2034,SC2154

__safesh_remember() {
	__safesh[typed]=$1
	builtin history -s -- "$1"
}

# __safesh_history [COUNT] lists entries, each after a mark.
__safesh_history() {
	__safesh_open reply
	HISTTIMEFORMAT=$'\035' builtin history "$@" >&0
	__safesh_close
}

__safesh_expand_history() {
	__safesh_open reply
	builtin history -p -- "$1" >&0
	__safesh_close
}

# __safesh_edit EDITOR FILE lets the user change FILE, then takes its text away.
__safesh_edit() {
	if builtin eval "$1"' "$2"'; then
		__safesh[edited]=$(<"$2")
	fi
	: >|"$2"
}

__safesh_edit_line() {
	local file
	file=$(command mktemp "${TMPDIR:-/tmp}/bash-fc.XXXXXX") || return
	builtin printf '%s\n' "$READLINE_LINE" >|"$file"
	__safesh[edited]=''
	__safesh_edit "${VISUAL:-${EDITOR:-vi}}" "$file"
	READLINE_LINE=${__safesh[edited]}
	command -p unlink "$file"
}

# The builtin would run a command from the history without the gate. This fc
# only picks the text, which safesh then takes as if it had been typed. The builtin
# is there for widgets, completions and PROMPT_COMMAND, but never for a typed line.
enable -n fc
fc() {
	local __safesh_editor=${FCEDIT:-${EDITOR:-vi}} option list='' own='' status
	local OPTIND=1 OPTARG flags=() changes=() change
	while [[ ${!OPTIND-} != -[0-9]* ]] && builtin getopts :e:lnrs option; do
		case $option in
		e) __safesh_editor=$OPTARG ;;
		s) __safesh_editor=- ;;
		l) list=1 flags+=(-l) ;;
		n | r) flags+=("-$option") ;;
		*) list=1 flags+=("-$OPTARG") ;;
		esac
	done
	builtin shift $((OPTIND - 1))
	# Bash does not count the line that calls fc.
	if [[ -n ${__safesh[typed]} && $(builtin history 1) == *"${__safesh[typed]}" ]]; then
		own=${__safesh[typed]} __safesh[typed]=''
		builtin history -d -1
	fi

	__safesh[edited]=''
	builtin enable fc
	if [[ -n $list ]]; then
		builtin fc "${flags[@]}" "$@"
	elif [[ $__safesh_editor == - ]]; then
		while [[ ${1-} == *=* ]]; do
			changes+=("$1")
			builtin shift
		done
		builtin fc -e '__safesh_edit :' "${1:--1}" "${1:--1}"
	else
		builtin fc -e '__safesh_edit "$__safesh_editor"' "${flags[@]}" "$@"
	fi
	status=$?
	builtin enable -n fc

	for change in "${changes[@]}"; do
		__safesh[edited]=${__safesh[edited]//"${change%%=*}"/"${change#*=}"}
	done
	__safesh[again]=${__safesh[edited]}
	[[ -n ${__safesh[again]} || -z $own ]] || builtin history -s -- "$own"
	return "$status"
}
