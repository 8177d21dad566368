#!/usr/bin/env bash
# Runs libFuzzer targets under ASan and UBSan, each for SECONDS of its own CPU time, and prints a row
# for each. A target that fails stops no other. Corpora, logs and failing inputs stay in build-fuzz/,
# and the next run goes on from those corpora.
# usage: tools/fuzz.sh SECONDS [TARGET...]      $JOBS targets run at once (default: one a core)
#        with $IBAUDIT_FUZZ_BUILD, it takes ibaudit and ibaudit_fuzz from that folder as they are
set -euo pipefail
export LC_ALL=C
cd "$(dirname "$0")/.."

seconds=${1:?usage: tools/fuzz.sh SECONDS [TARGET...]}
targets=("${@:2}")
((${#targets[@]} > 0)) || targets=(replies sweep snapshot topology tables ibdiagnet2 archives plans history jobs settings)

# A build of its own: the unoptimised one of the tests runs too few inputs a second.
if [[ -z ${IBAUDIT_FUZZ_BUILD:-} ]]; then
  tools/packages.sh build sanitize
  tools/build.sh build-fuzz -DCMAKE_CXX_COMPILER=clang++-16 -DIBAUDIT_SANITIZE=ON \
    -DCMAKE_CXX_FLAGS_RELEASE="-O1 -gline-tables-only -fsanitize=fuzzer-no-link"
fi
out=$(realpath "${IBAUDIT_FUZZ_BUILD:-build-fuzz}")
rm -rf "$out/seeds"
tests/fuzz/make_seeds.sh "$out/ibaudit" "$out/seeds"

# cpu_seconds PID prints the user and system time of a process, and fails once it has ended.
cpu_seconds() {
  awk -v tick="$(getconf CLK_TCK)" '$3 == "Z" { exit 1 } { print int(($14 + $15) / tick) }' "/proc/$1/stat" 2>/dev/null
}

# fuzz TARGET prints the target's row.
fuzz() {
  local log=$out/$1.log result=ok used=0 now scratch
  mkdir -p "$out/corpus/$1"
  scratch=$(mktemp -d -p /dev/shm)
  # With this many features, entropic scheduling takes more time than the targets, and the slow
  # ones would never be given long inputs under length control. The timeout is by the clock, so it
  # allows for a busy machine.
  (cd "$scratch" && IBAUDIT_FUZZ=$1 exec "$out/ibaudit_fuzz" -timeout=120 -report_slow_units=20 \
    -entropic=0 -len_control=0 -max_len=8192 -print_final_stats=1 -artifact_prefix="$out/$1-" \
    "$out/corpus/$1" "$out/seeds/$1") 2>"$log" &
  local pid=$!
  while now=$(cpu_seconds $pid); do
    used=$now
    ((used < seconds)) || { kill -USR1 $pid && break; }
    sleep 1
  done
  wait $pid || { result="FAILED: see $log" && touch "$out/failed"; }
  rm -rf "$scratch"
  awk -v target="$1" -v used="$used" -v result="$result" '
    /^#[0-9]+.* cov: / { edges = $0; sub(/.* cov: /, "", edges) }
    /^stat::number_of_executed_units/ { runs = $2 }
    END { printf "| %s | %d | %d | %d | %d | %s |\n", target, runs, used, runs / (used ? used : 1), edges, result }' "$log"
}

# Recording thirty frames for each allocation costs a good part of a run.
export ASAN_OPTIONS=${ASAN_OPTIONS:-malloc_context_size=4:quarantine_size_mb=64}
rm -f "$out/failed"
echo "| Target | Runs | CPU seconds | Runs a second | Edges covered | Result |"
echo "|---|---|---|---|---|---|"
for target in "${targets[@]}"; do
  while (($(jobs -rp | wc -l) >= ${JOBS:-$(nproc)})); do wait -n; done
  fuzz "$target" &
done
wait
[[ ! -e $out/failed ]]
