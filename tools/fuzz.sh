#!/usr/bin/env bash
# Runs libFuzzer targets under ASan and UBSan, each for SECONDS, and prints how many inputs each took.
# Logs, corpora and any input that fails stay in build-fuzz/.
# usage: tools/fuzz.sh SECONDS [TARGET...]
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=${1:?usage: tools/fuzz.sh SECONDS [TARGET...]}
targets=("${@:2}")
((${#targets[@]} > 0)) || targets=(replies sweep snapshot topology tables ibdiagnet2 iblinkinfo archives plans settings partitions)

# A build of its own: the unoptimised one of the tests runs too few inputs a second.
tools/packages.sh build sanitize
tools/build.sh build-fuzz -DCMAKE_CXX_COMPILER=clang++-16 -DIBAUDIT_SANITIZE=ON \
  -DCMAKE_CXX_FLAGS_RELEASE="-O1 -gline-tables-only -fsanitize=fuzzer-no-link"

# seed TARGET FILE... makes one input of the files, with a form feed after each.
seed() {
  mkdir -p "build-fuzz/$1"
  for file in "${@:2}"; do cat "$file" && printf '\f'; done >"build-fuzz/$1/seed-$((++seeds))"
}

seeds=0
samples=tests/data/formats
for topology in "$samples"/{ibnetdiscover*,net,*.lst}; do seed topology "$topology"; done
for table in "$samples"/{dump_fts*,*fdbs,*.dump}; do seed tables "$samples/ibnetdiscover-p.txt" "$table"; done
seed tables "$samples"/{*.lst,*.fdbs} <(printf '0x0000000000100000 2 1\n')
seed tables "$samples"/{*.lst,*.fdbs} <(printf '0x0000000000200000 1 2 0x01 0x23 0x45 0x67 0x01 0x23 0x45 0x6f\n')
seed plans tests/fuzz/seeds/plans/chassis.{topo,ibnl}
for table in tests/fuzz/seeds/plans/*.csv; do seed plans "$table"; done
seed ibdiagnet2 tests/data/ibdiagnet2/*
seed ibdiagnet2 tests/data/ibdiagnet2/* "$samples/opensm.fdbs"
for links in tests/data/iblinkinfo/*; do seed iblinkinfo "$links" "$samples/dump_fts-n.txt"; done
mkdir -p build-fuzz/archives
tar -cf build-fuzz/archives/seed.tar -C tests/data ibdiagnet2
tar -czf build-fuzz/archives/seed.tgz -C tests/data ibdiagnet2
(cd tests/data && cmake -E tar cf ../../build-fuzz/archives/seed.zip --format=zip ibdiagnet2)
cat tests/data/ibdiagnet2/* | iconv -t UTF-16 >build-fuzz/archives/seed.utf16
seed plans <(build-fuzz/ibaudit dump plan --sim fat-tree:4)
seed partitions tests/data/partitions.conf
mkdir -p build-fuzz/{replies,sweep,snapshot,settings}
cp tests/fuzz/seeds/settings/* build-fuzz/settings
build-fuzz/ibaudit check --sim chain:2,groups=1 --save build-fuzz/snapshot/seed >/dev/null
history=$(mktemp -d)
build-fuzz/ibaudit check --sim fat-tree:4,loops=1 --history "$history" >/dev/null || (($? == 1))
cp "$(find "$history" -name state.json | head -1)" build-fuzz/settings
rm -r "$history"

# With this many features, entropic scheduling takes more time than the targets, and the slow
# ones would never be given long inputs under length control.
# shellcheck disable=SC2016  # The inner shell expands these.
printf '%s\n' "${targets[@]}" | xargs -P "$(nproc)" -I{} bash -c '
  IBAUDIT_FUZZ=$1 build-fuzz/ibaudit_fuzz -max_total_time="$2" -timeout=20 -entropic=0 -len_control=0 \
    -artifact_prefix="build-fuzz/$1-" "build-fuzz/$1" 2>"build-fuzz/$1.log" ||
    { echo "$1 failed: see build-fuzz/$1.log"; exit 1; }
  echo "$1: $(tail -1 "build-fuzz/$1.log")"' _ {} "$seconds"
