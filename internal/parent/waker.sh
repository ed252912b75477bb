#!/bin/sh
# Continues a safesh, $2, that has stopped with its child, $1, if only the child is continued.
while read -r stat <"/proc/$1/stat" && state=${stat##*) } && [ "${state%% *}" = T ]; do sleep 0.2 || sleep 1 || exit; done
while kill -CONT "$2"; do sleep 1 || exit; done
