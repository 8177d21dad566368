#!/usr/bin/env bash
# Runs the tests in build-coverage/, and prints the line coverage of each layer below tools/.
# build-coverage/lines.txt then has each line's count.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/packages.sh build test sanitize
tools/build.sh build-coverage -DCMAKE_CXX_COMPILER=clang++-16 -DIBAUDIT_TESTS=ON \
  -DCMAKE_CXX_FLAGS_RELEASE="-O0 -fprofile-instr-generate -fcoverage-mapping"

cd build-coverage
rm -rf profiles
# Unoptimised, the largest fabric takes minutes.
LLVM_PROFILE_FILE=$PWD/profiles/%4m.profraw ctest --parallel "$(nproc)" --output-on-failure \
  --no-tests=error --exclude-regex Of43904Hosts
llvm-profdata-16 merge --sparse profiles/*.profraw --output all.profdata

# The counts of the test programs are in the profile too, under the same function names.
measured=(ibaudit --instr-profile all.profdata --ignore-filename-regex '^/usr/|/tools/')
llvm-cov-16 show "${measured[@]}" >lines.txt
for layer in mad scheduler fabric formats audit cabling; do
  llvm-cov-16 export --summary-only "${measured[@]}" | jq -r --arg layer "$layer" '
    [.data[0].files[] | select(.filename | test("/\($layer)/")) | .summary.lines]
    | (map(.covered) | add) as $covered | (map(.count) | add) as $all
    | "\($layer)/: \($covered) of \($all) lines, \($covered * 1000 / $all | floor / 10)%"'
done
