# What the line editor asks of bash, besides history and completion.
# shellcheck disable=SC2016,SC2034,SC2154

__safesh_bindings() {
	local keymap
	__safesh_open reply
	{
		builtin printf '%s\0' "${COMP_WORDBREAKS-}" "${LS_COLORS-}"
		builtin bind -v
		for keymap in emacs vi-insert vi-command; do
			builtin printf '\0'
			builtin bind -m "$keymap" -p
			builtin printf '\0'
			builtin bind -m "$keymap" -s
			builtin printf '\0'
			builtin bind -m "$keymap" -X
		done
	} >&0 0<&"${__safesh[input]}"
	__safesh_close
}

# With bash's editor off, the builtin works but warns.
bind() {
	__safesh[rebound]=1
	builtin bind "$@" 2>/dev/null || builtin bind "$@" >/dev/null
}

__safesh_set_mode() { builtin bind "set editing-mode $1"; }

__safesh_read_inputrc() {
	local file=${INPUTRC:-~/.inputrc}
	[[ -n ${INPUTRC-} || -e $file ]] || file=/etc/inputrc
	builtin bind -f "$file" 0<&"${__safesh[input]}"
}

__safesh_version() { __safesh_send reply "GNU bash, version $BASH_VERSION ($MACHTYPE)"; }

# __safesh_attend CODE runs the user's code with the terminal. An error that makes
# bash abandon it ends only this eval, so the request is still answered.
__safesh_attend() {
	local __safesh_code=$1
	builtin shift
	builtin enable fc
	builtin eval -- "$__safesh_code" 0<&"${__safesh[input]}" 1>&0 2>&0
}

# __safesh_widget COMMAND LINE POINT MARK [ARGUMENT] runs what `bind -x` tied to a key.
__safesh_widget() {
	local -x READLINE_LINE=$2 READLINE_POINT=$3 READLINE_MARK=$4
	[[ -z ${5-} ]] || local -x READLINE_ARGUMENT=$5
	__safesh_attend "$1"
	__safesh_send reply "${READLINE_LINE-$2}" "${READLINE_POINT-$3}" "${READLINE_MARK-$4}"
}

# __safesh_expand WORD answers with the fields of a word that the gate has passed,
# after a mark that is missing if the expansion failed.
__safesh_expand() {
	local __safesh_fields=() __safesh_flags=$-
	builtin set -f
	__safesh_attend "__safesh_fields=(expanded $1)"
	[[ $__safesh_flags == *f* ]] || builtin set +f
	__safesh_send reply "${__safesh_fields[@]}"
}
