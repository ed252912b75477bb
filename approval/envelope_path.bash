# Puts the rm guard's folder, "$1", back on PATH after an agent's snapshot of
# the user's shell has replaced PATH. Only the last line is used.
PATH="$1":$PATH
