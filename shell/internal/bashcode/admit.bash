# Asks the gate about the line of -i -c from inside bash, with the aliases,
# options and directory that the rc file has left. It prints what to run.
# safesh fills in the words between at signs.

__safesh_admit() {
	SAFESH_LATE_GATE=@LATE_VALUE@ @SAFESH@ "$SHELLOPTS:$BASHOPTS" \
		"${#BASH_ALIASES[@]}" "${!BASH_ALIASES[@]}" "${BASH_ALIASES[@]}" "$#" "$@" @STEERING@
}
