#!/bin/sh
# Does nothing until safesh has gone.
read -r _
