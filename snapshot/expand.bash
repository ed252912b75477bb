# Prints what each word on stdin expands to: a count, then the fields, each
# ended by NUL. The words hold nothing but quoted text, wildcards and tildes.
# Arguments: GLOBIGNORE, then the options to turn on.
if [[ -n $1 ]]; then
	GLOBIGNORE=$1
	shopt -u dotglob
fi
shift
for option; do
	shopt -s "$option" 2>/dev/null || set -o "$option" || exit
done
while IFS= read -r -d '' word; do
	eval "set -- $word"
	printf '%s\0' "$#" "$@"
done
