# Has bash run links to safesh in place of file tools, for the length of one line.
# They go into its table of commands, so that the line itself stays as typed.
# shellcheck disable=SC2034

# Each tool's link; where the table had it before, and with how many hits; and the
# text of each function that is ours.
declare -A __safesh_tools=() __safesh_hashed=() __safesh_hits=() __safesh_defined=()

# __safesh_stand_in LINK...
__safesh_stand_in() {
	local link name
	for link; do
		name=${link##*/}
		__safesh_tools[$name]=$link
		__safesh_hashed[$name]=${BASH_CMDS[$name]-}
		__safesh_count_hits "$name"
		[[ -z ${__safesh_hashed[$name]} ]] || builtin hash -- "$name" || ((1))
		if [[ ${BASH_CMDS[$name]-} == "${__safesh_hashed[$name]}" ]]; then
			BASH_CMDS["$name"]=${__safesh_tools[$name]}
		else
			# The link would run another program than the one that bash remembers.
			__safesh_rehash "$name"
		fi
	done
}

# __safesh_count_hits NAME adds the hits that the table shows for a command.
__safesh_count_hits() {
	[[ -o hashall && -n ${BASH_CMDS[$1]-} ]] || return 0
	local listing
	listing=$(builtin hash)$'\n'
	listing=${listing%%$'\t'"${BASH_CMDS[$1]}"$'\n'*}
	listing=${listing##*[!0-9]}
	__safesh_hits[$1]=$((${__safesh_hits[$1]-0} + ${listing:-0}))
}

# __safesh_rehash NAME makes the entry what it would be had bash run the tool itself.
__safesh_rehash() {
	local hits=${__safesh_hits[$1]-0}
	__safesh_hits[$1]=0
	if [[ -n ${__safesh_hashed[$1]} ]]; then
		BASH_CMDS[$1]=${__safesh_hashed[$1]}
	else
		builtin hash -d -- "$1" || return 0
		((hits == 0)) || builtin hash -- "$1" || return 0
	fi
	while ((hits-- > 0)); do
		builtin hash -t -- "$1" || return 0
	done
}

__safesh_unhash_links() {
	local name
	for name in "${!__safesh_tools[@]}"; do
		if [[ ! -o hashall ]]; then
			builtin set -h
			builtin hash -d -- "$name" || ((1))
			builtin set +h
		elif [[ ${BASH_CMDS[$name]-} == "${__safesh_tools[$name]}" ]]; then
			__safesh_count_hits "$name"
			__safesh_rehash "$name"
		fi
	done
	__safesh_hits=()
}

# __safesh_define NAME BODY makes a function for this line, unless the user has one.
__safesh_define() {
	! builtin declare -F -- "$1" || return 0
	builtin eval "function $1 { $2; }"
	__safesh_defined[$1]=$(builtin declare -f -- "$1")
}

# __safesh_undefine NAME... leaves a function that the line has defined anew.
__safesh_undefine() {
	local name
	for name; do
		if [[ $(builtin declare -f -- "$name") == "${__safesh_defined[$name]-none}" ]]; then
			builtin unset -f -- "$name"
		fi
	done
}

__safesh_restore_tools() {
	__safesh_unhash_links
	__safesh_undefine "${!__safesh_defined[@]}"
	__safesh_tools=() __safesh_defined=()
}

# __safesh_look_up BUILTIN ARG... stands for type, hash or command in a line that also
# runs the tool that it asks about.
__safesh_look_up() {
	if [[ $1 == command && ${2-} != -*[vV]* ]]; then
		builtin "$@"
		return
	fi
	local __safesh_name __safesh_status=0
	{
		__safesh_unhash_links
		__safesh_undefine "${!__safesh_defined[@]}"
	} >/dev/null 2>&1
	builtin "$@" || __safesh_status=$?
	{
		for __safesh_name in "${!__safesh_defined[@]}"; do
			builtin declare -F -- "$__safesh_name" || builtin eval "function ${__safesh_defined[$__safesh_name]}"
		done
		__safesh_stand_in "${__safesh_tools[@]}"
	} >/dev/null 2>&1
	return "$__safesh_status"
}
