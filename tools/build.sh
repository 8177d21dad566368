#!/usr/bin/env bash
# Configures and builds in FOLDER. Further arguments go to CMake.
# usage: tools/build.sh FOLDER [-DOPTION=VALUE...]
set -euo pipefail
cd "$(dirname "$0")/.."

folder=${1:?usage: tools/build.sh FOLDER [-DOPTION=VALUE...]}
shift
generator=()
# CMake refuses to change the generator of a folder that was configured by hand.
[[ -f $folder/CMakeCache.txt ]] || generator=(-G Ninja)
cmake -S . -B "$folder" "${generator[@]}" --log-level=WARNING "$@"
cmake --build "$folder" --parallel "$(nproc)"
