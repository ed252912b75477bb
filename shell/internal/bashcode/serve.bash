# The side of the link that lives in bash. Between two commands, descriptor 0 is
# a socket to safesh: bash reports its state there, then answers requests until
# it is told to go and read the next command from the same socket.
#
# All of it must work under any options, aliases and functions of the user's,
# and leave no trace in their variables. safesh fills in the words between at
# signs. State is kept in arrays, because `set -a` does not export them.
# shellcheck disable=SC2016,SC2034,SC2139,SC2154,SC2316

declare -A __safesh_aliases=()
declare -A __safesh=([input]=@INPUT_FD@ [turn]=0 [status]=0 [prompt]='' [pipe]='' [stale]='' [shown]=''
	[rebound]='' [again]='' [restored]=1 [go]='' [typed]='' [muted]='' [repaired]='' [unwrapped]='' [aside]=''
	[watched]='' [hooks]='')

# A message is its kind and any number of fields, each ended by NUL, between
# two marks.
__safesh_open() { builtin printf '\0\036safesh\0%s\0' "$1" >&0; }
__safesh_close() { builtin printf '\0\037safesh\0' >&0; }
__safesh_send() { builtin printf '%s\0' '' $'\036safesh' "$@" $'\037safesh' >&0; }

# Bash does not always undo a group's redirection when it abandons the group.
# It must never take the user's input for its own.
__safesh_find_link() {
	local fd
	for fd in $((__safesh[input] + 1)) $((__safesh[input] + 2)) 10 11 12; do
		if [[ -S /dev/fd/$fd ]]; then
			exec 0<&"$fd"
			return
		fi
	done
	builtin exit 2
}

__safesh_report() {
	local dir=${PWD-} shadowed=''
	! builtin declare -F rm || shadowed=1
	# The directory may have been moved, or removed and made anew.
	[[ $dir == /* && $dir -ef . ]] || dir=$(command -p env pwd -P) || dir="${PWD-} (deleted)"
	builtin printf '%s\0' '' $'\036safesh' state "$((++__safesh[turn]))" \
		"${__safesh[status]}" "${__safesh[pipe]}" "${__safesh[prompt]}" "${__safesh[again]}" \
		"${__safesh[stale]}" "${__safesh[shown]}" "${__safesh[rebound]}" "${histchars-!^#}" \
		"$dir" "$SHELLOPTS:$BASHOPTS" \
		"${#BASH_ALIASES[@]}" "${!BASH_ALIASES[@]}" "${BASH_ALIASES[@]}" "$#" "$@" "PWD=$dir" \
		${PATH+"PATH=$PATH"} ${TMPDIR+"TMPDIR=$TMPDIR"} ${TERM+"TERM=$TERM"} ${PS0+"PS0=$PS0"} @STEERING@ \
		"BASH_FUNC_rm%%=$shadowed" "FUNCNEST=${__safesh[funcnest]}" $'\037safesh' >&0
	__safesh[again]='' __safesh[shown]='' __safesh[rebound]=''
}

__safesh_serve() {
	__safesh[funcnest]=${FUNCNEST-}
	[[ -z ${FUNCNEST-} ]] || local FUNCNEST=0
	[[ ! -t 0 ]] || __safesh_find_link
	((${#__safesh_aliases[@]} == 0)) || __safesh_restore_aliases
	((${#__safesh_tools[@]} + ${#__safesh_defined[@]} == 0)) || __safesh_restore_tools
	[[ ${PATH-} == @GUARD@:* ]] || __safesh_guard_path
	__safesh_report "$@"
	[[ $- != *i* ]] || __safesh_tidy
	[[ -z ${__safesh[watched]} ]] || __safesh_leave_line
	__safesh_obey
	[[ -z ${__safesh[aside]} ]] || builtin eval "${__safesh[aside]}"$'\n__safesh[aside]='
}

# A request is a NUL, its size, and then the turn and calls of the functions
# below. The last two parts read as comments, should one ever reach bash's parser.
# Whatever comes before the NUL is the rest of a command that bash gave up, and is
# dropped. So is a request from an earlier turn, which a signal has cut short.
__safesh_obey() {
	local __safesh_size __safesh_request
	__safesh[go]=''
	until [[ -n ${__safesh[go]} ]]; do
		if builtin read -r -d '' __safesh_request &&
			builtin read -r -N 9 __safesh_size &&
			builtin read -r -N "$((10#${__safesh_size:1}))" __safesh_request; then
			[[ $__safesh_request != "#${__safesh[turn]};"* ]] || builtin eval "${__safesh_request#*;}"
		elif (($? < 128)); then
			__safesh_orphaned
		fi
	done
}

# Functions named as the builtins that all the rest relies on are put aside, until
# the wait is over.
__safesh_free_builtins() {
	if \typeset -F builtin || \typeset -F local; then
		__safesh[aside]=$(\typeset -fp builtin local || ((1)))
		[[ ${__safesh[aside]} == 'builtin ()'* || ${__safesh[aside]} == 'local ()'* ]] || __safesh[aside]=''
		\unset -f builtin local
	fi
}

# safesh is gone.
__safesh_orphaned() {
	if [[ $- == *i* ]]; then
		local job IFS=$'\n'
		for job in $(builtin jobs -p); do
			builtin kill -HUP -- "-$job"
			builtin kill -CONT -- "-$job"
		done
	fi
	builtin kill -HUP $$
	builtin exit 129
}

# __safesh_between ARG... LAST stands between two piped commands.
__safesh_between() {
	__safesh[status]=$? __safesh[pipe]=${PIPESTATUS[*]/%/ }
	__safesh_free_builtins
	__safesh_serve "${@:1:$#-1}"
	return "${__safesh[status]}"
}

# __safesh_watched ORIGIN says that the shell is watched, and which line the user's
# hooks belong to.
__safesh_watched() { __safesh[hooks]=$1; }

# What runs from here on, such as a hook or a widget, is no part of the last command.
__safesh_leave_line() {
	__safesh[watched]=''
	builtin export @ORIGIN_VAR@="${__safesh[hooks]}"
}

# __safesh_go ORIGIN ALIAS... ends the wait. The aliases have been expanded in the
# coming command already, so they are put aside until it is over. (Turning
# expand_aliases off would not outlast PROMPT_COMMAND.)
__safesh_go() {
	if [[ -n $1 ]]; then
		builtin export @ORIGIN_VAR@="$1"
		__safesh[watched]=${__safesh[hooks]:+1}
	fi
	(($# == 1)) || __safesh_hide_aliases "${@:2}"
	__safesh[go]=1
}

__safesh_hide_aliases() {
	local name
	for name; do
		__safesh_aliases[$name]=${BASH_ALIASES[$name]}
		builtin unalias -- "$name"
	done
}

__safesh_restore_aliases() {
	local name
	for name in "${!__safesh_aliases[@]}"; do
		builtin alias -- "$name" || builtin alias -- "$name=${__safesh_aliases[$name]}"
	done
	__safesh_aliases=()
}

# __safesh_functions NAME... answers with the text of those that are functions.
__safesh_functions() {
	__safesh_open reply
	builtin declare -f -- "$@" >&0 || ((1))
	__safesh_close
}

# __safesh_values NAME... answers with NAME=value for those that are set.
__safesh_values() {
	local __safesh_name __safesh_found=()
	for __safesh_name; do
		[[ -z ${!__safesh_name+set} ]] || __safesh_found+=("$__safesh_name=${!__safesh_name}")
	done
	__safesh_send reply "${__safesh_found[@]}"
}
