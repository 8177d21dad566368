#!/usr/bin/env bash
# Runs ibsim and OpenSM for tests and benchmarks. A lab is a folder, with a socket name of its own,
# so any number can run at once.
set -euo pipefail
# Where Debian has OpenSM and the diagnostics, and where packages.sh unpacks OpenSM.
PATH+=:/usr/sbin:$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")/build-programs

usage() {
  cat >&2 <<'EOF'
usage: lab.sh net SHAPE[,sharp]           print a net file: fat-tree:K, torus:XxY, ring:N or chain:N
       lab.sh start LAB NET [FLAG...]     start ibsim on a net file or ibnetdiscover's output
       lab.sh route LAB [FLAG...]         route once with OpenSM; its dumps go to LAB/dumps
       lab.sh start-sm LAB [FLAG...]      the same, and leave OpenSM running
       lab.sh stop-sm LAB
       lab.sh console LAB COMMAND...      such as 'Unlink "leaf0-0"[3]'
       lab.sh run LAB PROGRAM [ARG...]    run a libibumad program, on the node $SIM_HOST or the first
       lab.sh stop LAB

ibsim and OpenSM also stop when the process $LAB_OWNER ends, by default the caller of this script.
EOF
  exit 2
}

die() {
  echo "lab.sh: $*" >&2
  exit 1
}

running() { [[ -e $lab/$1.pid ]]; }
stopped() { ! running "$1"; }

# await SECONDS COMMAND... polls until the command succeeds.
await() {
  local deadline=$((SECONDS + $1)) polls=0
  until "${@:2}"; do
    ((SECONDS < deadline)) || return 1
    if ((++polls < 20)); then sleep 0.01; else sleep 0.1; fi
  done
}

# daemon NAME INPUT COMMAND... runs it in the lab until it or the owner ends; NAME.pid lasts as long.
daemon() {
  local name=$1 input=$2 owner=${LAB_OWNER:-$PPID}
  rm -f "$lab/$name.out"
  (
    set +e
    trap '' HUP INT
    cd "$lab" || exit
    "${@:3}" 0<>"$input" &
    program=$!
    echo "$program" >"$name.pid"
    tail --pid="$owner" -f /dev/null &
    watcher=$!
    wait -n -p ended "$program" "$watcher"
    kill -KILL $((${ended:-0} == program ? watcher : program))
    wait 2>/dev/null
    touch "$name.ended"
    rm -rf "$name.pid" "sys-$program"
  ) </dev/null >>"$lab/$name.out" 2>"$lab/$name.err" &
  await 60 started "$name"
  rm -f "$lab/$name.ended"
}
started() { running "$1" || [[ -e $lab/$1.ended ]]; }

# halt NAME SIGNAL
halt() {
  local pid
  pid=$(cat "$lab/$1.pid" 2>/dev/null) || return 0
  kill "-$2" "$pid" 2>/dev/null || true
  await 30 stopped "$1"
}

prompts() { grep -o 'sim> ' "$lab/ibsim.out" | wc -l; }
prompted_after() { (($(prompts) > $1)) || stopped ibsim; }
need_ibsim() { running ibsim || die "no ibsim runs in $lab"; }

start() {
  local net sizes
  net=$(realpath -e "$1")
  command -v ibsim >/dev/null || die "ibsim is missing: run tools/packages.sh test"
  stopped ibsim || die "ibsim already runs in $lab"
  rm -f "$lab/console" "$lab"/*.ended
  mkfifo "$lab/console"
  echo "ibaudit-$$-$SRANDOM" >"$lab/socket"
  echo 'interceptor_via_lib:libumad2sim.so' >"$lab/asan.supp"
  echo 'leak:libumad2sim.so' >"$lab/lsan.supp"
  read -ra sizes < <(awk '
    $1 ~ /^(Switch|Hca|Ca|Rt)$/ { nodes++; switches += $1 == "Switch"; ports += $2 + 1 }
    END { print "-N", nodes + 1, "-S", switches + 1, "-P", ports + 1 }' "$net")
  # The console spins at the end of its input, which a FIFO opened for writing too never reaches.
  daemon ibsim console env IBSIM_SOCKNAME="$(<"$lab/socket")" \
    ibsim -s "${sizes[@]}" -L 49152 "${@:2}" "$net"
  await 600 prompted_after 0 || halt ibsim KILL
  running ibsim || die "ibsim did not start: $(tail -qn 3 "$lab/ibsim.out" "$lab/ibsim.err")"
}

console() {
  need_ibsim
  local before size
  before=$(prompts)
  size=$(stat -c %s "$lab/ibsim.out")
  printf '%s\n' "$@" >"$lab/commands"
  echo '!commands' 1<>"$lab/console"
  await 60 prompted_after "$before" || die "ibsim's console does not answer"
  tail -c "+$((size + 1))" "$lab/ibsim.out" | sed 's/sim> //g' | tee "$lab/answer"
  need_ibsim
  ! grep -qiE '^#.*(not found|bad|invalid|no such|already|can.t)|command.*unknown' "$lab/answer" ||
    die "ibsim refused a command"
}

# Sets `client` to the start of a command line that runs a program against this lab.
prepare_client() {
  need_ibsim
  local preload=(/usr/lib/*/umad2sim/libumad2sim.so)
  [[ -e ${preload[0]} ]] || die "libumad2sim.so is missing: run tools/packages.sh test"
  client=(env IBSIM_SOCKNAME="$(<"$lab/socket")" LD_PRELOAD="${1:+$1:}${preload[0]}")
}

run() {
  local program asan
  program=$(command -v "$1") || die "$1: no such program"
  # GCC's ASan has to be the first library loaded.
  asan=$(ldd "$program" 2>/dev/null | awk '/libasan/ { print $3 }') || true
  prepare_client "$asan"
  export ASAN_OPTIONS="${ASAN_OPTIONS:+$ASAN_OPTIONS:}suppressions='$lab/asan.supp'"
  export LSAN_OPTIONS="print_suppressions=0:suppressions='$lab/lsan.supp'"
  exec "${client[@]}" "$@"
}

subnet_up() { grep -qs 'SUBNET UP' "$lab/opensm.log"; }
sm_settled() { subnet_up || stopped opensm; }

start_sm() {
  stopped opensm || die "OpenSM already runs in $lab"
  prepare_client ""
  rm -rf "$lab/opensm.log" "$lab/opensm.ended" "$lab/dumps"
  mkdir -p "$lab/dumps" "$lab/cache"
  # -D 0x43 writes the dumps, and -d2 flushes the log at each line.
  daemon opensm /dev/null "${client[@]}" OSM_TMP_DIR="$lab/dumps" OSM_CACHE_DIR="$lab/cache" \
    opensm -F /dev/null -D 0x43 -d2 -f "$lab/opensm.log" --dump_files_dir "$lab/dumps" "$@"
  await "${LAB_SM_SECONDS:-300}" sm_settled || halt opensm KILL
  subnet_up || die "the subnet did not come up: $(tail -qn 5 "$lab"/opensm.{out,err,log})"

  # When an engine fails, OpenSM routes with minhop instead, and carries on.
  while (($# > 1)); do
    if [[ $1 == -R ]] && ! grep -q "$2 tables configured" "$lab/opensm.log"; then
      halt opensm TERM
      die "OpenSM did not route with $2: $(grep -m 5 -E 'ERR|configured' "$lab/opensm.log")"
    fi
    shift
  done
}

if [[ ${1:-} == net && $# == 2 ]]; then
  exec awk -v shape="$2" -f "$(dirname "${BASH_SOURCE[0]}")/lab_net.awk"
fi
(($# >= 2)) || usage
verb=$1
lab=$(realpath -m "$2")
shift 2
case $verb in
  start | console | run) (($# > 0)) || usage ;;&
  start)
    mkdir -p "$lab"
    start "$@"
    ;;
  route)
    start_sm -o "$@"
    await 600 stopped opensm || die "OpenSM did not exit"
    ;;
  start-sm) start_sm "$@" ;;
  # Only an orderly exit clears the port's IsSM bit.
  stop-sm) halt opensm TERM || die "OpenSM did not exit" ;;
  console) console "$@" ;;
  run) run "$@" ;;
  stop)
    halt opensm KILL
    halt ibsim KILL
    ;;
  *) usage ;;
esac
