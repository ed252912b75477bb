#!/bin/sh
# Kills the process or group $1 if safesh goes without a word.
read -r _
kill -KILL "$1"
