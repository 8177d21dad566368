#!/usr/bin/env bash
# Measures the audit on simulated fat trees of up to 43,904 hosts, and prints a Markdown table of
# ratios, each a ratio of medians from this run. It also plots time against size.
# usage: bench/scale.sh [PLOT.svg]      after tools/test.sh has built build/
set -euo pipefail
export LC_ALL=C
plot=$(realpath "${1:-scale.svg}")
cd "$(dirname "$0")/.."

tools/packages.sh bench
runs=7
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The runs are shuffled, so that a busy spell slows both sides of a ratio.
build/ibaudit_benchmarks --benchmark_filter='^(PlainPassOverTables|AuditFatTree/[^r])' \
  --benchmark_enable_random_interleaving \
  --benchmark_repetitions=$runs --benchmark_min_time=0.3 --benchmark_format=json |
  jq '[.benchmarks[] | select(.aggregate_name == "median")
       | {key: (.run_name | sub("/real_time"; "")), value: .}] | from_entries' >"$work/medians.json"

# measure NAME COMMAND... adds the command's seconds and peak kilobytes to the series NAME.
measure() { /usr/bin/time -a -o "$work/$1" -f '%e %M' "${@:2}" >/dev/null; }
median() { cut -d ' ' -f "$2" "$work/$1" | sort -g | sed -n "$(((runs + 1) / 2))p"; }

for seed in 1 2; do
  build/ibaudit check --sim "fat-tree:56,groups=2,seed=$seed" --save "$work/$seed.ibsnap" >/dev/null
done
for ((run = 0; run < runs; ++run)); do
  measure check build/ibaudit check --threads 2 "$work/1.ibsnap"
  measure diff build/ibaudit diff --threads 2 "$work/1.ibsnap" "$work/2.ibsnap"
done

random=$(build/ibaudit_benchmarks --benchmark_filter=random_entries --benchmark_format=json | jq '.benchmarks[0]')

jq -r --argjson random "$random" --argjson check "$(median check 1)" --argjson peak "$(median check 2)" \
  --argjson diff "$(median diff 1)" '
  def two: . * 100 | round / 100;
  def ms: "\(if . < 10 then two else round end) ms";
  def row($what; $ours; $against; $theirs):
    "| \($what) | \($ours | ms) | \($against) | \($theirs | ms) | \($ours / $theirs | two)x |";
  def audit($kind; $ports; $threads): .["AuditFatTree/\($kind)/ports:\($ports)/threads:\($threads)"];
  audit("healthy"; 56; 2).real_time as $full
  | [audit("healthy"; 24, 36, 48, 56; 2).per_entry * 1e9] as $entry
  | ($full / audit("healthy"; 56; 2).per_entry / 1e9) as $table_mb
  | "| Measure | Figure | Against | Its figure | Ratio |", "|---|---|---|---|---|",
    row("Audit, two threads"; $full; "one thread reading the tables once";
        .["PlainPassOverTables/ports:56"].real_time),
    row("Audit, one thread"; audit("healthy"; 56; 1).real_time; "two threads"; $full),
    row("A fault in 1% of destinations"; audit("faults_in_1_percent"; 56; 2).real_time; "healthy"; $full),
    row("Every entry random, \($random.findings) findings, one run"; $random.real_time; "healthy"; $full),
    "| Time for an entry, slowest size from 3,456 hosts up | \($entry | max | two) ns | fastest size"
      + " | \($entry | min | two) ns | \(($entry | max) / ($entry | min) | two)x |",
    row("1,024 groups of all 3,456 hosts"; audit("groups_1024"; 24; 2).real_time; "256 groups";
        audit("groups_256"; 24; 2).real_time),
    row("1,024 groups of all 3,456 hosts"; audit("groups_1024"; 24; 2).real_time; "of all 1,024 hosts";
        audit("groups_1024"; 16; 2).real_time),
    row("`diff` of two snapshots with other LIDs"; $diff * 1000; "`check` of one"; $check * 1000),
    "| Peak memory, `check` of a snapshot | \($peak * 1024 / 1e6 | round) MB | the tables"
      + " | \($table_mb | round) MB | \($peak * 1024 / 1e6 / $table_mb | two)x |"' "$work/medians.json"

jq -r '(16, 24, 36, 48, 56) as $k | [$k * $k * $k / 4,
  .["AuditFatTree/healthy/ports:\($k)/threads:2"].real_time,
  .["PlainPassOverTables/ports:\($k)"].real_time] | @tsv' "$work/medians.json" >"$work/sizes.tsv"
gnuplot <<EOF
set terminal svg size 640,380 background "white" font "sans,13"
set output "$work/plot.svg"
set logscale xy
set grid
set key top left Left reverse
set xlabel "hosts in a three-level fat tree"
set ylabel "milliseconds"
set xrange [850:52000]
set xtics ("1,024" 1024, "3,456" 3456, "11,664" 11664, "27,648" 27648, "43,904" 43904)
plot "$work/sizes.tsv" using 1:2 with linespoints pt 7 lw 2 title "the whole audit, two threads", \
     "" using 1:3 with linespoints pt 6 dt 2 title "reading the tables once, one thread"
EOF
cp "$work/plot.svg" "$plot"
