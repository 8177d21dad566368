#!/usr/bin/env bash
# Installs the Debian 12 packages that are missing for each purpose named: build, test, lint,
# sanitize or bench.
#
# Debian starts the services of opensm and prometheus at installation and at every boot, and a stray
# subnet manager can take over a fabric. Slurm's packages add a system user. So none of these is ever
# installed: where the machine lacks one, what the tests need is unpacked into build-programs/.
set -euo pipefail
programs=$(realpath "$(dirname "$0")/..")/build-programs

packages=()
declare -A program_of=()
for purpose in "$@"; do
  case $purpose in
    build)
      packages+=(g++ cmake ninja-build pkg-config libabsl-dev libcli11-dev libhwy-dev libibumad-dev
        dpkg-dev file libarchive-dev libmimalloc-dev libtbb-dev libzstd-dev nlohmann-json3-dev zlib1g-dev)
      ;;
    test)
      packages+=(libbenchmark-dev libgmock-dev libgtest-dev
        ibsim-utils libumad2sim0 infiniband-diags ibutils libibdm1
        libopensm9 libosmcomp5 libosmvendor5 libwrap0 chromium jq)
      program_of=([opensm]=opensm [prometheus]=promtool
        [slurm-wlm-basic-plugins]="libslurmfull.so select_linear.so topology_tree.so")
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

installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

missing=()
for package in "${packages[@]}"; do
  installed "$package" || missing+=("$package")
done
to_unpack=()
for package in "${!program_of[@]}"; do
  installed "$package" || [[ -x $programs/${program_of[$package]##* } ]] || to_unpack+=("$package")
done
((${#missing[@]} + ${#to_unpack[@]} > 0)) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
"${as_root[@]}" apt-get update -qq
if ((${#missing[@]} > 0)); then
  echo "Installing ${missing[*]}"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}"
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
# As root, apt downloads as its own user.
((EUID != 0)) || chown _apt . 2>/dev/null || true
for package in "${to_unpack[@]}"; do
  echo "Unpacking ${program_of[$package]} into $programs"
  apt-get download -qq "$package"
  dpkg-deb --extract "$package"_*.deb "$package"
  for name in ${program_of[$package]}; do
    find "$package/usr" -path '*/share' -prune -o -type f -name "$name" -exec install -D -t "$programs" {} +
  done
done
