#!/usr/bin/env bash
# usage: transcript.sh IBAUDIT
# Runs `commands` in a lab that has routed fat-tree:4, and prints what scripts rely on: exit codes,
# JSON fields with their types, metrics with their labels, and the places of CSV columns.
set -euo pipefail
PATH=$(dirname "$1"):$PATH

grep -v -e '^#' -e '^$' "$(dirname "$0")/commands" | while read -r line; do
  status=0
  bash -o pipefail -c "$line" </dev/null >/dev/null 2>&1 || status=$?
  echo "exit $status: $line"
done
for report in check diff match bench state; do
  jq -r --arg report $report '
    paths(type | IN("object", "null") | not) as $path
    | "\($report) \($path | map(strings) | join(".")): \(getpath($path) | type)"' $report*.json |
    grep -v -E '^diff (before|after)\.[a-z_]+\.' | sort -u
done
sed -E 's/^# HELP.*//; s/="[^"]*"//g; s/ [-+.e0-9]+$//; /^$/d' night.prom | sort -u
for table in pairs cables fix; do
  head -n 1 $table.csv | tr -d '\r' | tr , '\n' | awk -v table=$table '{ print table, "column", NR, $0 }'
done
