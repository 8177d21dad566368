#!/usr/bin/env bash
# Runs clang-format, shellcheck, tsc and clang-tidy on all code. It needs the build/ of tools/test.sh.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/packages.sh lint
git ls-files -z '*.cc' '*.h' | xargs -0 clang-format-16 --dry-run --Werror
git ls-files -z '*.sh' '*.bash' .ci/run | xargs -0 shellcheck --external-sources
git ls-files -z '*.js' | xargs -0 tsc --checkJs --noEmit --strict --target es2020
run-clang-tidy-16 -p build -quiet -j "$(nproc)"
clang-tidy-16 --quiet tests/fuzz/targets.cc -- -std=c++20 -I.
