#!/usr/bin/env bash
# Measures ibaudit beside its peers on one fat tree in ibsim, and prints a Markdown table.
set -euo pipefail
export LC_ALL=C

usage() {
  cat >&2 <<'EOF'
usage: bench/compare.sh [-b BUILD] [-k PORTS] [-r RUNS] [-s RUNS] [-g GROUPS] [-w WINDOW] [-o IBAUDIT] [COMPARISON...]

  -b  the folder with ibaudit and bare_loop, built in release mode (default: build)
  -k  the switches' ports: 24 gives 3,456 hosts and 36 gives 11,664 (default: 24)
  -r  runs of each program, of which the median counts (default: 5)
  -s  runs of ibdmchk, which takes a minute at 3,456 hosts and twelve at 11,664 (default: as -r)
  -g  multicast groups, each of every host; ibsim has room for 1,023 (default: 16)
  -w  the bare loop's window (default: 64)
  -o  an ibaudit to compare with

Comparisons (default: the first five):
  sweep      the whole live check, against dump_fts -n plus dump_fts -n -M
  topology   discovery alone, against ibnetdiscover
  rate       SMPs a second at the default window, against a bare libibumad loop
  match      matching a plan with a saved fabric, against ibnetdiscover
  audit      the whole process and the audit stage on OpenSM's dumps, against ibdmchk
  multicast  the same with the groups, against ibdmchk -M
  partitions the live check, against that of the build given with -o, which reads no P_Key table
  counters   what --counters adds to the live check, against ibqueryerrors
EOF
  exit 2
}

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
build=$root/build ports=24 runs=5 slow_runs='' groups=16 window=64 older=''
while getopts b:k:r:s:g:w:o: flag; do
  [[ $flag == [bo] || ${OPTARG:-} =~ ^[1-9][0-9]*$ ]] || usage
  case $flag in
    b) build=$(realpath "$OPTARG") ;;
    k) ports=$OPTARG ;;
    r) runs=$OPTARG ;;
    s) slow_runs=$OPTARG ;;
    g) groups=$OPTARG ;;
    w) window=$OPTARG ;;
    o) older=$(realpath "$OPTARG") ;;
    *) usage ;;
  esac
done
shift $((OPTIND - 1))
(($# > 0)) || set -- sweep topology rate match audit
for comparison; do
  [[ $comparison =~ ^(sweep|topology|rate|match|audit|multicast|counters)$ || ($comparison == partitions && -n $older) ]] || usage
done
((groups < 1024)) || usage
slow_runs=${slow_runs:-$runs}
hosts=$((ports ** 3 / 4))
ibaudit=$build/ibaudit
lab=$root/tools/lab.sh

die() {
  echo "compare.sh: $*" >&2
  exit 1
}

[[ -x $ibaudit ]] || die "there is no $ibaudit"
work=$(mktemp -d)
trap '"$lab" stop "$work"; rm -rf "$work"' EXIT
cd "$work"
export LAB_OWNER=$$ LAB_SM_SECONDS=3600

# timed NAME COMMAND... adds the command's seconds to the series NAME, and leaves its output in out.
timed() {
  local start=$EPOCHREALTIME
  "${@:2}" >out 2>err || die "${*:2} failed: $(tail -qn 5 out err)"
  awk -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { print end - start }' >>"$1.series"
}

# noted NAME FILTER adds a figure from the JSON in out.
noted() { jq -e "$2" out >>"$1.series"; }

median() {
  sort -g "$1.series" | awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

# row WHAT OURS PEER_NAME PEER
row() {
  awk -v what="$1" -v ours="$(median "$2")" -v name="$3" -v peer="$(median "$4")" '
    function shown(s) { return s < 1 ? sprintf("%.3g ms", 1000 * s) : sprintf("%.4g s", s) }
    BEGIN { printf "| %s | %s | `%s` | %s | %.1fx |\n", what, shown(ours), name, shown(peer), peer / ours }'
}

# A fast wrong answer must not count.
expect_all_delivered() {
  jq -e --argjson pairs $((hosts * (hosts - 1))) '.unicast.host_pairs.delivered == $pairs' out \
    >/dev/null || die "ibaudit did not find every pair delivered"
}

dump_tables() { "${live[@]}" dump_fts -n && "${live[@]}" dump_fts -n -M; }

# Debian's ibdmchk crashes after its verdict, so its text shows whether it finished.
ibdmchk_verdict() {
  (
    ulimit -c 0
    stdbuf -oL ibdmchk -s dumps/opensm-subnet.lst -f dumps/opensm.fdbs -m dumps/opensm.mcfdbs "$@"
  ) >ibdmchk.out 2>&1 || true
  grep -i 'no credit loops found' ibdmchk.out
}

# Within each comparison the two sides take turns, so that a busy spell slows both.
compare_sweep() {
  for ((run = 0; run < runs; ++run)); do
    timed check "${live[@]}" "$ibaudit" check --json -
    expect_all_delivered
    timed dump_fts dump_tables
  done
  row "Live check, whole process" check "dump_fts -n; dump_fts -n -M" dump_fts
}

compare_partitions() {
  for ((run = 0; run < runs; ++run)); do
    timed with_pkeys "${live[@]}" "$ibaudit" check --json -
    noted with_pkeys_smps '.stats.smps'
    noted allowed '.partitions.host_pairs.allowed'
    timed without_pkeys "${live[@]}" "$older" check --json -
    noted without_pkeys_smps '.stats.smps'
  done
  row "Live check, $(median with_pkeys_smps) SMPs against $(median without_pkeys_smps)" with_pkeys "$older" without_pkeys
}

compare_counters() {
  for ((run = 0; run < runs; ++run)); do
    timed counted "${live[@]}" "$ibaudit" check --counters --json -
    noted ports_read 'select(.counters.ports_unread == 0).counters.ports_read'
    timed uncounted "${live[@]}" "$ibaudit" check --json -
    timed ibqueryerrors "${live[@]}" ibqueryerrors
  done
  paste counted.series uncounted.series | awk '{ print $1 - $2 }' >added.series
  row "Added by --counters for $(median ports_read) ports" added ibqueryerrors ibqueryerrors
}

compare_topology() {
  for ((run = 0; run < runs; ++run)); do
    timed topology "${live[@]}" "$ibaudit" bench --windows auto --repeat 1
    timed ibnetdiscover "${live[@]}" ibnetdiscover
  done
  row "Topology alone, whole process" topology ibnetdiscover ibnetdiscover
}

compare_rate() {
  local smps
  for ((run = 0; run < runs; ++run)); do
    timed windowed "${live[@]}" "$ibaudit" check --json -
    expect_all_delivered
    noted our_rate '.stats.smps / .stats.collect_s'
    smps=$(jq .stats.smps out)
    timed bare "${live[@]}" "$build/bare_loop" "$window" "$smps"
    cut -d " " -f 1 out >>bare_rate.series
  done
  awk -v window="$window" -v ours="$(median our_rate)" -v bare="$(median bare_rate)" 'BEGIN {
    printf "| SMPs a second, default window | %d | `bare_loop`, window %d | %d | %d%% |\n", ours, window, bare, 100 * ours / bare }'
}

compare_match() {
  "${live[@]}" ibnetdiscover >listing 2>err
  "$ibaudit" dump plan -i listing >plan.csv
  for ((run = 0; run < runs; ++run)); do
    timed match "$ibaudit" match plan.csv -i listing
    timed listing "${live[@]}" ibnetdiscover
  done
  row "Plan against a listing, whole process" match ibnetdiscover listing
}

# against_ibdmchk NAME WHAT [IBDMCHK_FLAG]
against_ibdmchk() {
  for ((run = 0; run < runs || run < slow_runs; ++run)); do
    timed "$1" "$ibaudit" check dumps/opensm-subnet.lst dumps/opensm.fdbs dumps/opensm.mcfdbs --json -
    expect_all_delivered
    noted "$1_stage" .stats.audit_s
    noted "$1_groups" .multicast.groups
    ((run >= slow_runs)) || timed "$1_ibdmchk" ibdmchk_verdict "${@:3}"
  done
  row "$2, whole process" "$1" "ibdmchk${3:+ $3}" "$1_ibdmchk"
  row "$2, audit stage" "$1_stage" "ibdmchk${3:+ $3}" "$1_ibdmchk"
}

compare_audit() { against_ibdmchk unicast "OpenSM's dumps"; }

compare_multicast() {
  awk -v groups="$groups" -v hosts="$hosts" 'BEGIN {
    for (mlid = 49153; mlid <= 49152 + groups; mlid++) {
      printf "MC Group 0x%x : mgid=0xff12401bffff0000:0x%016x port_gid=0x0:0x0 qkey=0x00000b1b", mlid, mlid
      printf " mlid=0x%x mtu=0x84 tclass=0x00 pkey=0xffff rate=0x83 pkt_life=0x00", mlid
      print " sl_flow_hop=0x00000000 scope_state=0x21 proxy_join=0x0"
      for (host = 0; host < hosts; host++) {
        printf "mcm_port: port_gid=0xfe80000000000000:0x%016x scope_state=0x21 proxy_join=0x0\n", 1048577 + 2 * host
      }
    }
  }' >groups.txt
  "$lab" route . -R ftree -S "$work/groups.txt"
  against_ibdmchk multicast "Dumps with $groups groups of every host" -M
  [[ $(median multicast_groups) == "$groups" ]] || die "OpenSM did not route all $groups groups"
}

echo "Loading $hosts hosts into ibsim" >&2
"$lab" net "fat-tree:$ports" >tree.net
"$lab" start . tree.net
routing="not routed"
# Cabling needs no routes, and a large tree takes minutes to route.
if [[ $* != match ]]; then
  "$lab" route . -R ftree
  routing="routed by ftree"
fi
# The script's own start-up stays out of the times.
mapfile -t live < <("$lab" run . env | grep -E '^(IBSIM_SOCKNAME|LD_PRELOAD)=')
live=(env "${live[@]}")

echo "$hosts hosts on $ports-port switches, $routing in ibsim; medians of $runs runs" \
  "($slow_runs of ibdmchk); $(nproc) cores of $(lscpu | sed -n 's/^Model name: *//p' | head -n 1)."
echo
echo "| Measure | ibaudit | Peer | Peer's figure | Ratio |"
echo "|---|---|---|---|---|"
for comparison; do "compare_$comparison"; done
