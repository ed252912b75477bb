# The .zshenv below `safesh wrap`, which does for zsh what handover.bash does for bash. The
# command still runs in zsh, inside a line of safesh's. safesh fills in the word between at signs.
if [[ -n ${SAFESH_OWN_ZDOTDIR-} ]]; then
	ZDOTDIR=$SAFESH_OWN_ZDOTDIR
else
	unset ZDOTDIR
fi
if [[ -n ${ZSH_EXECUTION_STRING-} && $# == 0 && ! -o interactive && -x @BASH@ &&
	-n ${SAFESH_HAND_OVER-} && ${SAFESH_HAND_OVER#* } == "${SAFESH_LINE-}" &&
	${SAFESH_HAND_OVER%% *} != ($PPID|$$) ]]; then
	__safesh_options=-c
	[[ -o login ]] && __safesh_options=-lc
	# With set-up in front, this is an envelope that the gate looks into.
	exec @BASH@ -c ":; exec ${(q)ZSH_ARGZERO} $__safesh_options ${(qq)ZSH_EXECUTION_STRING}"
fi
if [[ -r ${ZDOTDIR:-$HOME}/.zshenv ]]; then
	source "${ZDOTDIR:-$HOME}/.zshenv"
fi
