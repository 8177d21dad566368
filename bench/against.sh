#!/usr/bin/env bash
# Measures this build beside another build of ibaudit on the same snapshots, and prints a Markdown
# table. The two take turns, so that a busy spell slows both.
# usage: bench/against.sh OTHER_IBAUDIT [RUNS]      $IBAUDIT names this build (default: build/ibaudit)
set -euo pipefail
export LC_ALL=C

other=$(realpath "${1:?usage: bench/against.sh OTHER_IBAUDIT [RUNS]}")
runs=${2:-5}
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
this=$(realpath "${IBAUDIT:-$root/build/ibaudit}")
lab=$root/tools/lab.sh
"$root/tools/packages.sh" bench
work=$(mktemp -d)
trap '"$lab" stop "$work"; rm -rf "$work"' EXIT
cd "$work"
export LAB_OWNER=$$ LAB_SM_SECONDS=3600

# A verdict other than a pass is as good to time, but a run that could not finish is not.
judged() { "$@" || (($? != 2)); }

# measure NAME ARGUMENT... adds a line to each build's series: seconds, kilobytes, audit seconds.
measure() {
  local side start
  for side in this other; do
    start=$EPOCHREALTIME
    judged /usr/bin/time -q -o peak -f %M "${!side}" "${@:2}" --json "$side.json" >/dev/null
    echo "$(awk -v a="$start" -v b="$EPOCHREALTIME" 'BEGIN { print b - a }') $(<peak)" \
      "$(jq '.stats.audit_s // 0' "$side.json")" >>"$1.$side"
  done
  # A fast wrong answer must not count.
  local counts='(.after // .).unicast.host_pairs'
  [[ $(jq "$counts" this.json) == "$(jq "$counts" other.json)" ]]
}

median() { cut -d ' ' -f "$2" "$1" | sort -g | awk '{ v[NR] = $1 } END { print v[int((NR + 1) / 2)] }'; }

# row WHAT NAME COLUMN
row() {
  awk -v what="$1" -v this="$(median "$2.this" "$3")" -v other="$(median "$2.other" "$3")" \
    -v this_kb="$(median "$2.this" 2)" -v other_kb="$(median "$2.other" 2)" 'BEGIN {
    printf "| %s | %.0f ms | %.0f ms | %.1fx | %d MB | %d MB |\n", what, 1000 * this, 1000 * other,
      other / this, this_kb * 1024 / 1e6, other_kb * 1024 / 1e6 }'
}

simulated() { judged "$other" check --sim "fat-tree:56,groups=2,$2" --save "$1.ibsnap" >/dev/null; }

# routed NAME SHAPE ENGINE
routed() {
  "$lab" net "$2" >lab.net
  "$lab" start . lab.net
  "$lab" route . -R "$3"
  judged "$lab" run . "$other" check --save "$1.ibsnap" >/dev/null
  "$lab" stop .
}

simulated sound seed=1
simulated reassigned seed=2
simulated faulty faulty=1%
judged "$this" check --sim fat-tree:56,groups=2,random-entries --save random.ibsnap >/dev/null
routed minhop fat-tree:24 minhop
routed torus torus:32x32 minhop

for ((run = 0; run < runs; ++run)); do
  for name in sound faulty minhop torus; do measure "$name" check "$name.ibsnap"; done
  measure diff diff sound.ibsnap reassigned.ibsnap
  measure exports check faulty.ibsnap --html page.html --csv /dev/null
done
measure random check random.ibsnap

echo "| Measure | This build | The other | Faster by | Peak memory | The other's |"
echo "|---|---|---|---|---|---|"
row "Audit, sound tables" sound 3
row "Audit, 1% of destinations faulty" faulty 3
row "Audit, every entry random (one run)" random 3
row "Audit, minhop's tables on 3,456 hosts" minhop 3
row "Audit, minhop's tables on a torus of 1,024 switches" torus 3
row "\`check\` of a snapshot, whole process" sound 1
row "\`diff\` of two snapshots, every LID reassigned" diff 1
row "\`check --html --csv\`, 1% faulty" exports 1
