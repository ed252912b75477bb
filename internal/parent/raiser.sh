#!/bin/sh
# Ends by the signal $1. The core that matters is that of safesh's child.
# shellcheck disable=SC3045
ulimit -c 0
kill "-$1" $$
exit $((128 + $1))
