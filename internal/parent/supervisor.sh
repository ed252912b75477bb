#!/bin/sh
# Holds the watch's descriptors until safesh has gone, and then becomes a safesh that
# goes on listening. Descriptor 5 is that program, which may have no name by then.
read -r _
exec /proc/self/fd/5 "$1"
