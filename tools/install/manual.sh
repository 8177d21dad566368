#!/usr/bin/env bash
# usage: manual.sh IBAUDIT OUTPUT
# Writes the compressed man page: ibaudit.1.in, with each command's --help in place of @COMMANDS@,
# and the kinds of docs/findings.md in place of @FINDINGS@.
set -euo pipefail
here=$(dirname "$0")
ibaudit=$1

while IFS= read -r line; do
  case $line in
    @COMMANDS@)
      for command in $("$ibaudit" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]\+\) .*/\1/p'); do
        "$ibaudit" "$command" --help |
          awk -v command="$command" -f "$here/roff.awk" -f "$here/help_to_roff.awk"
      done
      ;;
    @FINDINGS@) awk -f "$here/roff.awk" -f "$here/findings_to_roff.awk" "$here/../../docs/findings.md" ;;
    *@VERSION@*) printf '%s\n' "${line/@VERSION@/$("$ibaudit" --version)}" ;;
    *) printf '%s\n' "$line" ;;
  esac
done <"$here/ibaudit.1.in" | gzip -9n >"$2"
