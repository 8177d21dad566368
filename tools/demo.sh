#!/usr/bin/env bash
# Builds build/ibaudit and audits a simulated fabric that has a few planted faults.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/packages.sh build
tools/build.sh build -DIBAUDIT_TESTS=OFF -DIBAUDIT_BENCHMARKS=OFF

demo=(build/ibaudit check --sim "fat-tree:8,groups=2,loops=1,black-holes=1")
printf '\n$ %s\n' "${demo[*]}"
status=0
"${demo[@]}" || status=$?
# Exit 1 is the verdict "fail", which is the right one here.
((status == 1))
