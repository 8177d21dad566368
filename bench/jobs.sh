#!/usr/bin/env bash
# Measures a job's commands beside a whole check, on a snapshot of 43,904 hosts, and prints a Markdown
# table. The commands take turns, so that a busy spell slows them all.
# usage: bench/jobs.sh [RUNS]      $IBAUDIT names the program (default: build/ibaudit)
set -euo pipefail
export LC_ALL=C

runs=${1:-15}
ibaudit=$(realpath "${IBAUDIT:-$(dirname "${BASH_SOURCE[0]}")/../build/ibaudit}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$ibaudit" check --sim fat-tree:56,groups=2 --save tree.ibsnap >/dev/null
printf '%s\n' h{0..55}-{0..27}-{0..27} >all
head -n 64 all >64-packed
head -n 4096 all >4096-packed
shuf -n 64 --random-source tree.ibsnap all >64-scattered
shuf -n 4096 --random-source tree.ibsnap all >4096-scattered

commands=(check)
for spread in packed scattered; do
  commands+=("check --hosts @64-$spread" "traffic --hosts @4096-$spread --pattern "{ring,all-to-all})
done
for ((run = 0; run < runs; ++run)); do
  for i in "${!commands[@]}"; do
    read -ra words <<<"${commands[i]}"
    start=$EPOCHREALTIME
    "$ibaudit" "${words[@]}" tree.ibsnap >/dev/null
    echo "$start $EPOCHREALTIME" >>"times.$i"
  done
done

median() { awk '{ print $2 - $1 }' "times.$1" | sort -g | sed -n "$(((runs + 1) / 2))p"; }
echo "| Command | Median | Against a whole \`check\` |"
echo "|---|---|---|"
for i in "${!commands[@]}"; do
  awk -v what="${commands[i]}" -v own="$(median "$i")" -v whole="$(median 0)" \
    'BEGIN { printf "| `%s` | %.0f ms | %.2fx |\n", what, 1000 * own, own / whole }'
done
