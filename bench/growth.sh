#!/usr/bin/env bash
# Runs each reader and command on an input of a usual size and on one about ten times as large, and
# prints a Markdown table of how CPU time and peak memory grow beside the input.
# usage: bench/growth.sh [PATTERN]      only the rows whose label matches the extended regex
#        $IBAUDIT names the program (default: build/ibaudit)
#
# A time is user plus system time on one thread, and the least of three runs, so a busy machine
# matters little. A packed file counts with its unpacked bytes, and a snapshot with a byte for each
# entry of its unicast tables.
set -euo pipefail
export LC_ALL=C

pattern=${1:-}
ibaudit=$(realpath "${IBAUDIT:-$(dirname "${BASH_SOURCE[0]}")/../build/ibaudit}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Most of these fabrics fail or are incomplete on purpose. Only "could not run" is a mistake.
run() { "$@" >/dev/null || [[ $? == [13] ]]; }
save() { run "$ibaudit" check --sim "fat-tree:$2" --save "$1"; }
dump() { "$ibaudit" dump "$@"; }

# Each of these makes one kind of input in the current folder. $1 is 0 for the usual size and 1 for
# the large one.

make_cables() {
  local ports=(16 34)
  save cables.ibsnap "${ports[$1]},groups=32"
  for form in topology subnet-lst db-csv mcfdbs plan; do dump $form cables.ibsnap -o $form; done
  awk -F '"' '
    /^Switch/ { split($5, own, " "); lid = own[5]; print "Switch: 0x" substr($2, 3), $4 ":" }
    /^Ca/ { print "CA: " $4 ":" }
    /^\[/ {
      split($1, near, /[][()]/); split($3, far, /[][]/); split($5, peer, " ")
      if (near[4] != "") { split($3, own, " "); lid = "0x" near[4] " " own[4] }
      printf "%s %d[  ] ==( 4X 53.125 Gbps Active/  LinkUp)==> %d %d[  ] \"%s\" ( )\n",
        lid, near[2], peer[2], far[2], $4
    }' topology >iblinkinfo
  awk -F , 'NR > 1 { if ($1 != last) print "Chip", last = $1; print "  P" $2, "-> Chip", $3, "P" $4 }' plan >plan.topo
  awk -F , 'NR > 1 && NR % 20 == 0 { $2 += 100 } 1' OFS=, plan >wrong-plan
}

make_tables() {
  local ports=(14 24) lines=$((10000 * 10 ** $1))
  local k=${ports[$1]}
  save tables.ibsnap "$k,adaptive"
  dump subnet-lst tables.ibsnap >tables.lst
  for form in fdbs far; do dump $form tables.ibsnap -o $form; done
  dump lfts tables.ibsnap | awk '
    /^0x/ { print $1, $2; ++rows; next }
    /^Unicast/ { split($3, range, /[]-]/); $3 = sprintf("[0x0-0x%x]", range[2]); print; rows = 0; next }
    { print rows, "valid lids dumped" }' >dump_fts
  gzip -1 -k fdbs
  tar -cf tables.tar tables.lst fdbs
  cmake -E tar cf tables.zip --format=zip tables.lst fdbs

  save slow.ibsnap "$k,slow-links=$((lines / 100)),partitions=$k"
  awk -v k="$k" -v lines=$lines '
    function host() { return "h" int(rand() * k) "-" int(rand() * k / 2) "-" int(rand() * k / 2) }
    BEGIN {
      for (i = 0; i < lines; ++i) {
        print host(), host() >"flows"
        if (i % 2) print host() >"hostlist"
        printf "p%d=%d : 0x%x=full ;\n", i % k, i % k + 1, 1048577 + 2 * i >"partitions.conf"
        if (i % 2) printf "slow-link-%012x never known\n", i >"waivers"
        else printf "slow-link leaf%d-%d,spare%d never known\n", i % k, rand() * k / 2, i >"waivers"
      }
    }'
}

make_snapshots() {
  local ports=(26 42) faults=$((50 * 10 ** $1))
  local k=${ports[$1]}
  truncate -s $((5 * k ** 2 * (k ** 3 + 5 * k ** 2) / 16)) entries
  save sound.ibsnap "$k,partitions=$k"
  save broken.ibsnap "$k,partitions=$k,black-holes=$faults"
  save dead.ibsnap "$k,partitions=$k,pulled-cables=$faults"
  dump plan sound.ibsnap >sound.csv
  echo "h[0-$((k / 2 - 1))]-[0-$((k / 2 - 1))]-[0-$((k / 2 - 1))]" >half
  awk -F , -v k="$k" '
    $10 == "CA" { split($3, at, /[h-]/); guid[at[2]] = guid[at[2]] ", " substr($11, 1, 17) \
                  substr("123456789abcdef", index("0123456789abcde", substr($11, 18)), 1) "=full" }
    END { for (pod = 0; pod < k; ++pod) print "p" pod "=" pod + 1, ":", substr(guid[pod], 3), ";" }' \
    sound.csv >tenants.conf
  for fabric in sound dead; do run "$ibaudit" check $fabric.ibsnap --history $fabric-history; done
}

make_chain() {
  awk -v count=$((1600 * 10 ** $1)) '
    function id(kind, i) { return sprintf("\"%s-%016x\"", kind, (kind == "S" ? 2097152 + i : 1048576 + 2 * i)) }
    BEGIN {
      for (i = 0; i < count; ++i) {
        printf "\nSwitch 3 %s # \"sw%d\" base port 0 lid %d lmc 0\n", id("S", i), i, 2 * i + 1
        printf "[1] %s[1] # \"h%d\" lid %d 4xHDR\n", id("H", i), i, 2 * i + 2
        if (i + 1 < count) printf "[2] %s[3] # \"sw%d\" lid %d 4xHDR\n", id("S", i + 1), i + 1, 2 * i + 3
        if (i > 0) printf "[3] %s[2] # \"sw%d\" lid %d 4xHDR\n", id("S", i - 1), i - 1, 2 * i - 1
        printf "\nCa 1 %s # \"h%d\"\n", id("H", i), i
        printf "[1] %s[1] # lid %d lmc 0 \"sw%d\" lid %d 4xHDR\n", id("S", i), 2 * i + 2, i, 2 * i + 1
      }
    }' >chain
}

# measure SIZE INPUTS ARGUMENT... prints the inputs' bytes, the seconds and the peak kilobytes.
measure() (
  cd "$1"
  [[ -e made-$kind ]] || "make_$kind" "$1"
  touch "made-$kind"
  read -ra inputs <<<"$2"
  TIMEFORMAT='%3U %3S'
  : >runs
  for _ in 1 2 3; do
    { time run /usr/bin/time -q -o peak -f %M "$ibaudit" "${@:3}" --threads 1 2>errors; } 2>seconds ||
      { cat errors >&2 && exit 1; }
    awk -v peak="$(<peak)" '{ print $1 + $2, peak }' seconds >>runs
    awk '{ exit $1 + $2 > 1 }' seconds || break
  done
  echo "$(stat -c %s "${inputs[@]}" | awk '{ sum += $1 } END { print sum }') $(sort -g runs | head -1)"
)

# row LABEL INPUTS ARGUMENT... measures a command at both sizes, on inputs of the current $kind.
row() {
  [[ $1 =~ $pattern ]] || return 0
  local usual large
  usual=$(measure 0 "${@:2}")
  large=$(measure 1 "${@:2}")
  awk -v label="$1" '{
    input = $4 / $1
    printf "| %s | %.2f | %.1f | %.1fx | %.3f | %.3f | %.1fx | %.0f | %.0f | %.1fx | %.2f | %.2f |\n", label,
      $1 / 1e6, $4 / 1e6, input, $2, $5, $5 / $2, $3 / 1024, $6 / 1024, $6 / $3, $5 / $2 / input, $6 / $3 / input
  }' <<<"$usual $large"
}

shopt -s inherit_errexit
mkdir 0 1
echo "| Case | Input, MB | Large | Ratio | CPU, s | Large | Ratio | Peak, MiB | Large | Ratio | CPU ratio / input's | Peak ratio / input's |"
echo "|---|---|---|---|---|---|---|---|---|---|---|---|"

kind=cables
row ibnetdiscover topology check topology
row iblinkinfo iblinkinfo check iblinkinfo
row .lst subnet-lst check subnet-lst
row db_csv db-csv check db-csv
row .mcfdbs "subnet-lst mcfdbs" check subnet-lst mcfdbs
row "match, CSV plan" "plan topology" match plan -i topology
row "match, .topo plan" "plan.topo topology" match plan.topo -i topology
row "match, 5% of cables wrong" "wrong-plan topology" match wrong-plan -i topology --csv punch-list
row "dump slurm" topology dump slurm topology

kind=tables
row .fdbs "tables.lst fdbs" check tables.lst fdbs
row dump_fts "tables.lst dump_fts" check tables.lst dump_fts
row .far "tables.lst far" check tables.lst far
row gzip "tables.lst fdbs" check tables.lst fdbs.gz
row tar "tables.lst fdbs" check tables.tar
row zip "tables.lst fdbs" check tables.zip
row "partitions.conf" partitions.conf check slow.ibsnap --partitions partitions.conf
row "waivers, for many findings" waivers check slow.ibsnap --waivers waivers
row "flows file" flows traffic slow.ibsnap --flows flows
row "hostlist file" hostlist check slow.ibsnap --hosts @hostlist

kind=snapshots
row snapshot entries check sound.ibsnap
row "check --hosts" entries check sound.ibsnap --hosts @half
row "check --history" entries check sound.ibsnap --history sound-history
row "check --partitions" entries check sound.ibsnap --partitions tenants.conf
row "check --plan" "entries sound.csv" check sound.ibsnap --plan sound.csv
row "check --drain" entries check broken.ibsnap --drain drain
row "check, many dead cables" entries check dead.ibsnap --all
row "check --history, many dead cables" entries check dead.ibsnap --history dead-history
row "diff, many dead cables" "entries entries" diff sound.ibsnap dead.ibsnap
row "traffic, ring" entries traffic sound.ibsnap --hosts @half
row "traffic, all-to-all" entries traffic sound.ibsnap --hosts @half --pattern all-to-all
row trace entries trace h0-0-0 h9-9-9 sound.ibsnap --both
row "trace --through" entries trace --through core0-0:1 -i sound.ibsnap

kind=chain
row "chain of switches, check" chain check chain
row "chain of switches, diff" "chain chain" diff chain chain
row "chain of switches, match" "chain chain" match chain -i chain
row "chain of switches, dump slurm" chain dump slurm chain
