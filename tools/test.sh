#!/usr/bin/env bash
# Builds everything in build/ and runs all tests. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/packages.sh build test
tools/build.sh build -DIBAUDIT_TESTS=ON -DIBAUDIT_BENCHMARKS=ON "$@"
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error
