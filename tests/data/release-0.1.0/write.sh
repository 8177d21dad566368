#!/usr/bin/env bash
# usage: write.sh IBAUDIT
# Writes this folder's snapshot, history, waivers and transcript. IBAUDIT is release 0.1.0's program.
set -euo pipefail
old=$(realpath "$1")
here=$(realpath "$(dirname "$0")")
[[ $("$old" --version) == "ibaudit 0.1.0" ]]
lab() { "$here/../../../tools/lab.sh" "$1" . "${@:2}"; }
# Exit 1 and 3 are verdicts.
verdict() { "$@" || (($? != 2)); }

rm -rf "$here"/{snapshot,history}
mkdir "$here/snapshot"
cd "$here/snapshot"
verdict "$old" check --lanes --alias-guids --sa-key 1 --save fabric.ibsnap --sim \
  ring:6,dateline,lmc=1,groups=2,members=4,black-holes=1,multicast-holes=1,mute-lfts=1,slow-links=1
verdict "$old" check fabric.ibsnap --lanes --json report.json
for what in lfts mfts topology sl2vl guids plan; do
  verdict "$old" dump $what -i fabric.ibsnap -o $what
done

scratch=$(mktemp -d)
trap 'lab stop; rm -rf "$scratch"' EXIT
cd "$scratch"
export LAB_OWNER=$$
"$here/../../../tools/lab.sh" net fat-tree:4 >tree.net
lab start tree.net
lab route -R ftree
lab run "$here/transcript.sh" "$old" >"$here/transcript"

# A sound night, and then one without a host and a cable. The report is that of a third like it.
lab run "$old" check --history history --save "$here/sound.ibsnap"
lab console 'Unlink "h3-1-1"[1]' 'Unlink "leaf0-0"[3]'
verdict lab run "$old" diff history/latest/fabric.ibsnap live --json lost.json
jq -r '"version 1", (.findings | map(select(.severity == "error")) | unique_by(.kind)[]
  | "\(.id) 2999-01-31 in repair")' lost.json >waivers
verdict lab run "$old" check --history history --waivers waivers
cp -a history waivers "$here"
cp history/latest/fabric.ibsnap tonight.ibsnap
verdict "$old" check tonight.ibsnap --history history --waivers waivers --json "$here/third-night.json"
