#compdef safesh
# Completion of safesh in zsh. It works as a file _safesh in $fpath, and when it is evaluated
# after compinit. complete.bash describes what safesh answers.
_safesh() {
	local -a answer described
	local line
	answer=("${(@f)$(${(Q)words[1]} completion --words "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
	case $answer[1] in
	programs) _command_names -e ;;
	files) _files ;;
	kept)
		# The folders that are typed already stay as they are, with any ~.
		compset -P '*/'
		for line in $answer[2,-1]; do
			case $line in
			*$'\t'*) described+=("${line/$'\t'/:}") ;;
			*/) compadd -S '' -- "${${line%/}##*/}/" ;;
			*) compadd -- "${line##*/}" ;;
			esac
		done
		_describe step described || (( $#answer > 1 ))
		;;
	*)
		for line in $answer[2,-1]; do
			described+=("${line/$'\t'/:}")
		done
		_describe safesh described
		;;
	esac
}
if [[ ${funcstack[1]-} == _safesh ]]; then
	_safesh "$@"
elif (( ${+functions[compdef]} )); then
	compdef _safesh safesh
fi
