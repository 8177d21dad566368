#!/usr/bin/env bash
# Installs the Debian 12 packages that are missing for each purpose named: build, test, lint,
# sanitize or bench.
set -euo pipefail

packages=()
for purpose in "$@"; do
  case $purpose in
    build)
      packages+=(g++ cmake ninja-build pkg-config libabsl-dev libcli11-dev libhwy-dev libibumad-dev
        dpkg-dev file libmimalloc-dev libtbb-dev libzstd-dev nlohmann-json3-dev)
      ;;
    test)
      packages+=(libbenchmark-dev libgmock-dev libgtest-dev librapidcheck-dev
        ibsim-utils libumad2sim0 opensm infiniband-diags ibutils libibdm1
        chromium jq prometheus)
      ;;
    lint) packages+=(clang-format-16 clang-tidy-16 git libclang-rt-16-dev node-typescript shellcheck) ;;
    bench) packages+=(gnuplot-nox jq time) ;;
    sanitize) packages+=(clang-16 libclang-rt-16-dev llvm-16) ;;
    *)
      echo "usage: $0 [build] [test] [lint] [sanitize] [bench]" >&2
      exit 2
      ;;
  esac
done

missing=()
for package in "${packages[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
    missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

if [[ " ${missing[*]} " == *" opensm "* ]] && compgen -G '/sys/class/infiniband/*' >/dev/null; then
  echo "This host has an RDMA device, and installing opensm would start a subnet manager on it." >&2
  echo "Run the tests elsewhere, or install opensm yourself first." >&2
  exit 2
fi

as_root=()
((EUID == 0)) || as_root=(sudo)
echo "Installing ${missing[*]}"
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
  apt-get install -qq --no-install-recommends "${missing[@]}"
