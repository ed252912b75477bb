# Runs in sh beside an rm that cannot go through the guard, and fails if an
# operand now names something that no review has shown. Arguments: the approved
# roots, each between // and //; "skip" if . and .. can only be a wildcard's
# matches; what to say became of the rm; and the operands.
approved=$1 dots=$2 outcome=$3
shift 3
for word; do
	name=${word%"${word##*[!/]}"}
	case $name in '') continue ;; /*) ;; *) name=./$name ;; esac
	case $dots:$name in skip:*/. | skip:*/..) continue ;; esac
	if [ -e "$name" ] || [ -L "$name" ]; then
		# The dot keeps a newline at the end of the path.
		path=$(cd -P "${name%/*}/" && pwd -P && echo .) || exit
		path=${path%??}
		path=${path%/}/${name##*/}
		while [ -n "$path" ]; do
			case $approved in *"//$path//"*) continue 2 ;; esac
			path=${path%/*}
		done
	else
		# A folder that we cannot search may hold it, and root would find it there.
		while [ -n "$name" ] && [ "$name" != . ] && [ ! -e "$name" ]; do name=${name%/*}; done
		if [ ! -d "$name/" ] || [ -x "$name/" ]; then continue; fi
	fi
	shown=$(printf %s "$word" | LC_ALL=C command -p tr -c '[:print:]' '?')
	next='Run the rm again, on a line of its own, for a new review.'
	odd='Each rm takes this operand in its own way. Name the file or folder itself, with no slash or dot after it.'
	case $name in */. | */..) next=$odd ;; esac
	case $word in */) if [ -e "$name" ] && [ ! -d "$name" ]; then next=$odd; fi ;; esac
	printf '%s\n' >&2 "safesh: this rm $outcome. The earlier part of the line has run." \
		"  $shown: no review has shown it, and it could not be kept for undo" "$next"
	exit 1
done
