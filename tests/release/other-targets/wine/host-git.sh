#!/bin/bash
# The Linux half of git.c: host-git.sh JOB DIRECTORY
job=$1
mapfile -d '' arguments <"$job/arguments"
# git.c has converted the plain paths, which leaves those in C quotes.
mapfile -d '' variables < <(sed -z -E '/="Z:/ { s/Z://; s#\\\\#/#g }' "$job/variables")
env --chdir="$2" "${variables[@]}" git "${arguments[@]}" <"$job/stdin" >"$job/stdout" 2>"$job/stderr"
code=$?
# Git for Windows prints a path with its drive letter and forward slashes.
case " ${arguments[*]} " in
  *" rev-parse "* | *" worktree list "*) sed -i -E 's#(^|\x00)(worktree )?/#\1\2Z:/#g' "$job/stdout" ;;
esac
exit "$code"
