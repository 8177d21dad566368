#!/usr/bin/env bash
# usage: manual.sh IBAUDIT OUTPUT
# Writes the compressed man page: ibaudit.1.in, with each command's --help in place of @COMMANDS@.
set -euo pipefail
here=$(dirname "$0")
ibaudit=$1

{
  sed -e '/^@COMMANDS@$/,$d' -e "s/@VERSION@/$("$ibaudit" --version)/" "$here/ibaudit.1.in"
  for command in $("$ibaudit" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]\+\) .*/\1/p'); do
    "$ibaudit" "$command" --help | awk -v command="$command" -f "$here/help_to_roff.awk"
  done
  sed '1,/^@COMMANDS@$/d' "$here/ibaudit.1.in"
} | gzip -9n >"$2"
