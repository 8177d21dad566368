#!/usr/bin/env bash
# Builds the in-process tests and the fuzz targets in build-sanitize/, with ASan and UBSan. Where one
# of those tests runs the program, it is that of build/.
# Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/packages.sh build test sanitize
# Optimising instrumented code takes longer than it saves in the tests.
tools/build.sh build-sanitize -DCMAKE_CXX_COMPILER=clang++-16 -DIBAUDIT_SANITIZE=ON \
  -DCMAKE_CXX_FLAGS_RELEASE="-O0 -gline-tables-only" -DIBAUDIT_TESTS=ON "$@"
