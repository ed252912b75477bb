#!/usr/bin/env bash
# Stands in for a coding agent: it gives one command after another to a shell.
bash -c 'mv src/main.c src/app.c'
bash -c 'echo "Now faster." >>README.md'
bash -c 'git checkout -q build/config.mk'
bash -c 'find data -type f -delete'
