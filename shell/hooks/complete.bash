# Completion of safesh in bash. safesh works out the candidates: its first line of output
# says what kind they are, and each other line is one, with a tab before its description.
_safesh() {
	local word=${2-${COMP_WORDS[COMP_CWORD]}} kind candidate index
	case $word in
	[\'\"]*) word=${word:1} ;;
	\~/*) word=$HOME${word:1} ;;
	*) word=${word//\\/} ;;
	esac
	COMPREPLY=()
	{
		read -r kind
		[[ $kind != programs ]] || while read -r candidate; do COMPREPLY+=("$candidate"); done < <(compgen -c -- "$word")
		while IFS=$'\t' read -r candidate _; do COMPREPLY+=("$candidate"); done
	} < <("${COMP_WORDS[0]}" completion --words "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$word" 2>/dev/null)
	[[ ${COMPREPLY[*]-} != */ ]] || compopt -o nospace 2>/dev/null
	if [[ $kind == kept ]] && compopt -o filenames 2>/dev/null; then
		for index in "${!COMPREPLY[@]}"; do # bash adds the slash to a folder that exists
			[[ ! -d ${COMPREPLY[index]} ]] || COMPREPLY[index]=${COMPREPLY[index]%/}
		done
	fi
	return 0
}
if ((BASH_VERSINFO[0] > 3)); then
	complete -o default -F _safesh safesh
else # it has no compopt
	complete -o default -o filenames -o nospace -F _safesh safesh
fi
