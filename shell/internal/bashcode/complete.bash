# Tab completion by bash's own specifications and functions.
# shellcheck disable=SC2016,SC2034,SC2154

# __safesh_complete KIND WORD [NAME PREVIOUS LINE POINT TYPE KEY INDEX WORD...]
# answers with the options in force, FIGNORE, and then the matches.
__safesh_complete() {
	local __safesh_options=' ' __safesh_matches=()
	__safesh_find_matches "$@" 0<&"${__safesh[input]}"
	__safesh_send reply "$__safesh_options" "${FIGNORE-}" "${__safesh_matches[@]}"
}

__safesh_generate() {
	local found
	found=$(builtin compgen "$@")
	[[ -z $found ]] || builtin mapfile -t -O "${#__safesh_matches[@]}" __safesh_matches <<<"$found"
}

# compgen takes one level of quoting off a file name.
__safesh_generate_files() {
	local word=${2//\\/\\\\}
	word=${word//\'/\\\'}
	__safesh_generate "$1" -- "${word//\"/\\\"}"
	__safesh_options+='filenames '
}

__safesh_find_matches() {
	case $1 in
	variable | user | hostname) __safesh_generate -A "$1" -- "$2" ;;
	file) __safesh_generate_files -f "$2" ;;
	glob)
		__safesh_generate -G "$2"
		__safesh_options+='filenames '
		;;
	first)
		if [[ -z $5 ]] && __safesh_has_spec -E; then
			__safesh_find_matches argument "$2" _EmptycmD_ "${@:4}"
		elif __safesh_has_spec -I; then
			__safesh_find_matches argument "$2" _InitialWorD_ "${@:4}"
		else
			__safesh_options=' bashdefault '
		fi
		if ((${#__safesh_matches[@]} == 0)) && [[ $__safesh_options == *' bashdefault '* ]]; then
			__safesh_find_matches command "$2"
		fi
		;;
	command)
		[[ -n $2 ]] || ! builtin shopt -q no_empty_cmd_completion || return 0
		__safesh_generate -c -- "$2"
		((${#__safesh_matches[@]})) || __safesh_generate_files -d "$2"
		[[ $2 != */* ]] || __safesh_options+='filenames '
		__safesh_options+='bashdefault '
		;;
	*)
		builtin shift
		# 124 says that the function has loaded another specification.
		__safesh_follow_spec "$@"
		(($? != 124)) || __safesh_follow_spec "$@"
		if ((${#__safesh_matches[@]} == 0)) && [[ $__safesh_options == *' dirnames '* ]] ||
			[[ $__safesh_options == *' plusdirs '* ]]; then
			__safesh_generate_files -d "$1"
			__safesh_options+='folders '
		fi
		if ((${#__safesh_matches[@]} == 0)) && [[ $__safesh_options == *' default '* ]]; then
			__safesh_generate_files -f "$1"
		fi
		;;
	esac
}

__safesh_has_spec() { builtin shopt -q progcomp && builtin complete -p "$1"; }

__safesh_follow_spec() {
	local __safesh_spec __safesh_function='' __safesh_program='' __safesh_actions=() __safesh_status
	local __safesh_call=("$2" "$1" "$3") COMP_CWORD=$8 COMP_WORDS=("${@:9}") COMPREPLY=()
	local -x COMP_LINE=$4 COMP_POINT=$5 COMP_TYPE=$6 COMP_KEY=$7
	__safesh_options=' ' __safesh_matches=()
	if ! builtin shopt -q progcomp || ! __safesh_spec=$(
		builtin complete -p -- "$2" || builtin complete -p -- "${2##*/}" || builtin complete -p -D
	); then
		__safesh_options=' bashdefault default '
		return
	fi

	__safesh_options+='programmed '
	builtin eval "builtin set -- ${__safesh_spec#complete }"
	while (($# > 1)); do
		case "$1 $2" in
		'-o '*) __safesh_options+="$2 " && builtin shift ;;
		'-F '*) __safesh_function=$2 && builtin shift ;;
		'-C '*) __safesh_program=$2 && builtin shift ;;
		-[AGWXPS]' '*) __safesh_actions+=("$1" "$2") && builtin shift ;;
		'-d '*) __safesh_actions+=("$1") __safesh_options+='filenames folders ' ;;
		'-f '*) __safesh_actions+=("$1") __safesh_options+='filenames ' ;;
		*) __safesh_actions+=("$1") ;;
		esac
		builtin shift
	done

	((${#__safesh_actions[@]} == 0)) || __safesh_generate "${__safesh_actions[@]}" -- "${__safesh_call[1]}"
	if [[ -n $__safesh_program ]]; then
		__safesh_attend '__safesh_spec=$('"$__safesh_program"' "${__safesh_call[@]}")'
		[[ -z $__safesh_spec ]] || builtin mapfile -t COMPREPLY <<<"$__safesh_spec"
	fi
	if [[ -n $__safesh_function ]]; then
		# The builtin works only while bash's own editor is completing.
		# shellcheck disable=SC2317
		compopt() { __safesh_compopt "$@"; }
		__safesh_attend '"$__safesh_function" "${__safesh_call[@]}"'
		__safesh_status=$?
		builtin unset -f compopt
	fi
	__safesh_matches+=("${COMPREPLY[@]}")
	return "${__safesh_status:-0}"
}

__safesh_compopt() {
	while (($# > 1)); do
		case $1 in
		-o) __safesh_options+="$2 " ;;
		+o) __safesh_options=${__safesh_options//" $2 "/ } ;;
		esac
		builtin shift 2
	done
}
