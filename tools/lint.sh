#!/usr/bin/env bash
# Runs clang-format, shellcheck, tsc and clang-tidy on all code. It needs the build/ of tools/test.sh.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/packages.sh lint
git ls-files -z '*.cc' '*.h' | xargs -0 clang-format-16 --dry-run --Werror
git ls-files -z '*.sh' '*.bash' .ci/run | xargs -0 shellcheck --external-sources
git ls-files -z '*.js' | xargs -0 tsc --checkJs --noEmit --strict --target es2020

# clang-tidy spends most of its time in the libraries' headers, so it gets a few large units.
mkdir -p build/lint
unit() {
  git ls-files -- "${@:2}" | grep '\.cc$' | grep -vE '(_simd|/main|/targets)\.cc$' |
    sed 's|.*|#include "./&"|' >"build/lint/$1.cc"
  echo "build/lint/$1.cc"
}
{
  unit tests tests
  unit core mad fabric formats scheduler audit cabling
  unit tools tools bench
  git ls-files '*_simd.cc' '*/main.cc' tests/fuzz/targets.cc
} | xargs -P "$(nproc)" -I{} clang-tidy-16 --quiet --config-file=.clang-tidy {} -- -std=c++20 -I. \
  -Ibuild/include/ibaudit_report -DIBAUDIT_SANITIZED=0 '-DIBAUDIT_VERSION=""'
