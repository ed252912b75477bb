# Reads the user's start-up files in bash's stead, so that safesh has the last
# word on PATH and PROMPT_COMMAND. It runs outside any function, because
# `declare` in those files must stay global. safesh fills in the words between
# at signs.
# shellcheck disable=SC1090,SC1091,SC2050,SC2093,SC2154,SC2157,SC2194

exec @SCRIPT@<&-

# This file may have come in ENV or BASH_ENV, and ENV is read only in posix mode.
if [[ -n @CARRIER@ ]]; then
	if [[ -n @CARRIED@ ]]; then
		printf -v @CARRIER@ %s @CARRIED@
	else
		unset @CARRIER@
	fi
fi
if [[ -n @LEAVE_POSIX@ ]]; then
	set +o posix
	shopt -u inherit_errexit
	if [[ ${HISTFILE-} == ~/.sh_history ]]; then
		HISTFILE=~/.bash_history
	fi
fi

@BEFORE@

{
	if [[ -n @PROFILE@ ]]; then
		if [[ -e /etc/profile ]]; then
			. /etc/profile
		fi
		if [[ -e ~/.bash_profile && ! -o posix ]]; then
			. ~/.bash_profile
		elif [[ -e ~/.bash_login && ! -o posix ]]; then
			. ~/.bash_login
		elif [[ -e ~/.profile ]]; then
			. ~/.profile
		fi
	fi
	case @THEN@ in
	rc) __safesh_file=@RCFILE@ ;;
	ENV | BASH_ENV)
		__safesh_file=@THEN@
		__safesh_file=${!__safesh_file-}
		if [[ $__safesh_file != *[\$\`]* ]]; then
			:
		elif ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)); then
			__safesh_file=${__safesh_file@P}
		else
			eval "__safesh_file=\"$__safesh_file\""
		fi
		;;
	*) __safesh_file= ;;
	esac
	[[ $__safesh_file != \~/* ]] || __safesh_file=~/${__safesh_file:2}
	# Without a slash, `.` would search PATH.
	if [[ -e $__safesh_file && $__safesh_file == */* ]]; then
		. "$__safesh_file"
	elif [[ -e $__safesh_file ]]; then
		. "./$__safesh_file"
	fi
} <@INPUT@

# A DEBUG trap may be set by now.
{
	\unset __safesh_file
	\__safesh_guard_path
	@AFTER@
} >/dev/null 2>&1
