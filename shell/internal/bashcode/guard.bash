# Functions that every front end uses. They may travel in the environment, so
# each stands alone. safesh fills in the words between at signs.

validate_rm() {
	@SAFESH@ validate "$@"
}

# Moves the rm guard to the front of PATH. Assigning PATH empties bash's table
# of remembered commands, so it is left alone when it is right.
__safesh_guard_path() {
	local dir=@GUARD@ rest=":${PATH-}:"
	if [[ -n $dir && -n ${PATH-} && $rest != ":$dir:"* ]]; then
		rest=${rest//":$dir:"/:}
		builtin printf -v PATH %s "$dir${rest%:}" || ((1))
	fi
}
