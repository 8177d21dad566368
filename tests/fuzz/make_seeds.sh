#!/usr/bin/env bash
# Makes a folder of first inputs for each target of targets.cc. They are small, so that runs are
# quick, and whole, so that a reader gets past the header.
# usage: tests/fuzz/make_seeds.sh IBAUDIT FOLDER
set -euo pipefail
ibaudit=$(realpath "$1")
tests=$(realpath "$(dirname "$0")/..")
samples=$tests/data/formats
mkdir -p "$2"/{replies,sweep,snapshot,topology,tables,ibdiagnet2,archives,history}
cd "$2"
cp -r "$tests"/fuzz/seeds/* .

# seed TARGET FILE... makes one input of the files, with a form feed between them.
seeds=0
seed() {
  { cat "$2" && for file in "${@:3}"; do printf '\f' && cat "$file"; done; } >"$1/seed-$((++seeds))"
}
check() { "$ibaudit" check "$@" >/dev/null || [[ $? == [13] ]]; }
# tiny FORM... dumps a fabric of three switches in each form, as one capture.
tiny() { for form in "$@"; do "$ibaudit" dump "$form" --sim ring:3,groups=1,adaptive; done; }

# A reply to each kind of request: its header, the size of an SA record, and then ones.
for header in '\x01\x81\x01\x81\x80\0\0\0\0\0\0\0\0\0\0\0\0\x15\0\0\0\0\0\x01' \
  '\x01\x04\x01\x81\0\0\0\0\0\0\0\0\0\0\0\0\0\x12' '\x01\x03\x02\x92\0\0\0\0\0\0\0\0\0\0\0\0\0\x35' \
  '\x01\x03\x02\x92\0\0\0\0\0\0\0\0\0\0\0\0\0\x38'; do
  seed replies <(printf '%b' "$header")
  truncate -s 44 "replies/seed-$seeds"
  { printf '\0\x08' && head -c 210 /dev/zero | tr '\0' '\1'; } >>"replies/seed-$seeds"
done
# These two take their input as a list of edits.
for target in sweep snapshot; do seed $target <(printf '\x05\x09\x20\x01'); done
check --sim chain:2,groups=1 --save snapshot/whole
cp "$tests/data/format-1.ibsnap" snapshot

for topology in "$samples"/{ibnetdiscover*,net} "$tests"/data/iblinkinfo/*; do seed topology "$topology"; done
seed topology <(tiny subnet-lst)
seed topology "$tests/data/iblinkinfo/plain.txt" "$samples/dump_fts-n.txt"
seed topology "$samples/ibnetdiscover.txt" settings/node-name-map \
  <(echo 'ibwarn: umad (DR path slid 0; dlid 0; 0,1,3 Attr 0x11:0) bad status 110; Connection timed out')

for table in "$samples"/{dump_fts*,*fdbs,opensm-lfts.dump}; do seed tables "$samples/ibnetdiscover.txt" "$table"; done
seed tables "$samples"/{ibnetdiscover-p.txt,dump_fts-n.txt} <(echo 'SubnGet() failed; MAD status 0x0 AM 0x0')
seed tables <(tiny subnet-lst fdbs mcfdbs)
seed tables <(tiny topology fdbs) <(tiny sl2vl | head -12) \
  <(printf '0x0000000000100000 2 1\n0x0000000000200001 1 2 0x01 0x23 0x45 0x67 0x01 0x23 0x45 0x6f\n')

seed ibdiagnet2 "$tests"/data/ibdiagnet2/*
seed ibdiagnet2 <(tiny db-csv) <(tiny far)
seed ibdiagnet2 <(tiny db-csv far) <(tiny fdbs | sed 's/^LID/PLFT_NUM: 0\n&/')

mkdir bundle
tiny db-csv >bundle/ibdiagnet2.db_csv
tiny far >bundle/ibdiagnet2.far
for packing in c cz cj cJ; do cmake -E tar "${packing}f" "archives/$packing" bundle; done
cmake -E tar cf archives/zstd --zstd bundle
cmake -E tar cf archives/zip --format=zip bundle
cat bundle/* | gzip >archives/gzip
cat bundle/* | iconv -t UTF-16 >archives/utf-16
rm -r bundle

seed plans plans/chassis.{topo,ibnl}
seed plans <("$ibaudit" dump plan --sim fat-tree:4 | cut -d , -f 1-4)
seed plans <("$ibaudit" dump plan --sim fat-tree:4 | head -12)

# The second night has losses to remember. Its fabric is kFaultyFabric of targets.cc.
faulty=ring:4,partitions=2,black-holes=1,slow-links=1,pulled-cables=1
check --sim ring:4,partitions=1 --history nights
cp nights/latest/state.json history/first
check --sim $faulty --history nights --waivers settings/waivers
cp nights/latest/state.json history/second
for state in "$tests"/data/release-0.1.0/history/2*/state.json; do seed history "$state"; done
rm -r nights

cp "$tests/data/partitions.conf" settings
seed settings <("$ibaudit" check --sim $faulty --json - | grep -o '"cause": *"[^"]*' | sed 's/.*"\(.*\)/\1 never known/')
# The length of a job's input chooses the command that takes it.
for file in jobs/*; do
  for padding in '\n' '\n\n' '\n\n\n' '\n\n\n\n'; do seed jobs <(cat "$file" && printf '%b' "$padding"); done
done
