#!/usr/bin/env bash
# Times `diff` of two snapshots against `check` of one: bench/diff_vs_check.sh IBAUDIT [PORTS]
set -euo pipefail

ibaudit=$1 spec=fat-tree:${2:-56},groups=2
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# save NAME OPTIONS. A fabric with faults exits with 1.
save() { "$ibaudit" check --sim "$spec$2" --save "$work/$1" >/dev/null || (($? == 1)); }

# Prints the median of five runs, in microseconds.
median() {
  for _ in 1 2 3 4 5; do
    local start=${EPOCHREALTIME/[.,]/}
    "$ibaudit" "$@" >/dev/null || (($? == 1))
    echo $((${EPOCHREALTIME/[.,]/} - start))
  done | sort -n | sed -n 3p
}

save old ""
save with-faults ,black-holes=5
save other-lids ,seed=2
check=$(median check "$work/old")
echo "check: $((check / 1000)) ms"
for new in with-faults other-lids; do
  diff=$(median diff "$work/old" "$work/$new")
  printf 'diff, %s: %d ms, %d.%02dx\n' "$new" $((diff / 1000)) $((diff / check)) $((diff * 100 / check % 100))
done
