# The BASH_ENV below `safesh wrap`, before login.bash. A bash that was started by its path
# gives its command to safesh. safesh fills in the word between at signs.
#
# SAFESH_HAND_OVER has wrap's process ID and wrap's line. So the wrapped program itself goes
# on, and so does any bash in a line of safesh's, which has a SAFESH_LINE of its own.
# shellcheck disable=SC1090
{
	__safesh_hands_over() {
		[[ -n ${BASH_EXECUTION_STRING-} && -n ${SAFESH_HAND_OVER-} && -x @BASH@ ]] || return 1
		[[ ${SAFESH_HAND_OVER#* } == "${SAFESH_LINE-}" ]] || return 1
		[[ ${SAFESH_HAND_OVER%% *} != "$PPID" && ${SAFESH_HAND_OVER%% *} != "$$" ]] || return 1
		# An older bash has not set its arguments yet, and so cannot pass them on.
		local uses_arguments='\$\{?[0-9@*#]'
		[[ ${BASH_VERSINFO[0]} -ge 5 || ! $BASH_EXECUTION_STRING =~ $uses_arguments ]] || return 1

		local option IFS=:
		__safesh_options=()
		for option in $SHELLOPTS; do
			case $option in
			braceexpand | hashall | interactive-comments) ;;
			*) __safesh_options+=(-o "$option") ;;
			esac
		done
		for option in ${BASHOPTS-}; do
			case $option in # others are on by default, cannot be set, or are for a prompt
			*glob | globstar | *case* | inherit_errexit | lastpipe | xpg_echo | expand_aliases | execfail) __safesh_options+=(-O "$option") ;;
			esac
		done
		# What the profile has defined but not exported can only be had by reading it again.
		if shopt -q login_shell; then
			__safesh_options+=(-l)
		fi
		__safesh_options+=(-c --)
	}
	__safesh_hands_over
} 2>/dev/null && exec @BASH@ "${__safesh_options[@]}" "$BASH_EXECUTION_STRING" "$0" ${1+"$@"}

# The user's own is expanded as bash would have. Nothing shows under set -x without one.
if { unset -f __safesh_hands_over && [[ -n ${SAFESH_OWN_BASH_ENV-} ]]; } 2>/dev/null; then
	eval "__safesh_file=\"$SAFESH_OWN_BASH_ENV\""
	if [[ -r ${__safesh_file-} ]]; then
		. "$__safesh_file"
	fi
	unset __safesh_file
fi
