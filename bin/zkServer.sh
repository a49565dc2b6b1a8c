#!/usr/bin/env bash
# Runs gozk with the verbs, output and exit codes of ZooKeeper's zkServer.sh.

here=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")" && pwd)
home=$(dirname "$here")

usage() {
  echo "Usage: $0 [--config <conf-dir>] {start|start-foreground|stop|version|restart|status|print-cmd}" >&2
}

if [ "$1" = --config ] && [ $# -gt 1 ]; then
  ZOOCFGDIR=$2
  shift 2
elif [ -z "$ZOOCFGDIR" ] && [ -e "$home/conf" ]; then
  ZOOCFGDIR=$home/conf
fi
: "${ZOOCFGDIR:=$home/etc/zookeeper}"
verb=$1

for settings in "$ZOOCFGDIR/zookeeper-env.sh" "$ZOOCFGDIR/java.env"; do
  # shellcheck source=/dev/null
  [ ! -f "$settings" ] || . "$settings"
done

config=${2:-${ZOOCFG:-zoo.cfg}}
[[ $config == */* ]] || config=$ZOOCFGDIR/$config
echo "Using config: $config" >&2

[ -n "$GOZK" ] || GOZK=$(PATH=$here:$PATH command -v gozk) || {
  echo "gozk is neither in $here nor on the PATH; set GOZK to the binary" >&2
  exit 1
}

if [ -n "$ZOO_DATADIR_AUTOCREATE_DISABLE" ]; then
  SERVER_JVMFLAGS="-Dzookeeper.datadir.autocreate=false $SERVER_JVMFLAGS"
fi
export SERVER_JVMFLAGS JVMFLAGS
server=("$GOZK" server "$config")
output=${ZOO_LOG_DIR:-$home/logs}/zookeeper-$USER-server-$HOSTNAME.out

# setting KEY prints a value as the server reads it, even if other keys are bad.
setting() {
  "$GOZK" config check "$config" 2>/dev/null | sed -n "s/^[^=]*  $1=//p"
}

# require_directory KEY NAME
require_directory() {
  local dir
  dir=$(setting "$1")
  [ -d "$dir/version-2" ] && return
  echo "ZooKeeper $2 directory is missing at $dir fix the path or run initialize"
  exit 1
}

require_directories() {
  [ -n "$ZOO_DATADIR_AUTOCREATE_DISABLE" ] || return 0
  require_directory dataDir data
  require_directory dataLogDir txnlog
}

find_pid_file() {
  [ -z "$ZOOPIDFILE" ] || return 0
  local dir
  dir=$(setting dataDir)
  if [ -z "$dir" ]; then
    "$GOZK" config check "$config" >/dev/null
    return 1
  fi
  ZOOPIDFILE=$dir/zookeeper_server.pid
}

# running sets pid, and succeeds if that process exists. To kill, 0 and -1
# would mean whole groups of processes.
running() {
  pid=$(cat "$ZOOPIDFILE" 2>/dev/null) && [[ $pid =~ ^[1-9][0-9]*$ ]] && kill -0 "$pid" 2>/dev/null
}

start() {
  require_directories
  printf 'Starting zookeeper ... '
  if ! find_pid_file; then
    echo "FAILED TO START"
    return 1
  elif running; then
    echo "already running as process $pid."
    return 1
  elif ! { (umask 077 && mkdir -p "$(dirname "$ZOOPIDFILE")") && : >"$ZOOPIDFILE"; }; then
    echo "FAILED TO WRITE PID"
    return 1
  fi
  mkdir -p "$(dirname "$output")"
  nohup "${server[@]}" >"$output" 2>&1 </dev/null &
  printf %s $! >"$ZOOPIDFILE"
  sleep 1
  if ! running; then
    rm -f "$ZOOPIDFILE"
    echo "FAILED TO START"
    tail -n 5 "$output" >&2
    return 1
  fi
  echo STARTED
}

# stop waits for the exit, since the server holds its directory until then.
stop() {
  printf 'Stopping zookeeper ... '
  if ! find_pid_file || [ ! -f "$ZOOPIDFILE" ]; then
    echo "no zookeeper to stop (could not find file $ZOOPIDFILE)"
    return 0
  fi
  running && kill "$pid"
  local deadline=$((SECONDS + 10))
  while running && [ $SECONDS -lt $deadline ]; do sleep 0.1; done
  ! running || echo "process $pid has not ended yet" >&2
  rm -f "$ZOOPIDFILE"
  echo STOPPED
}

status() {
  local flags
  read -ra flags <<<"$GOZK_PROBE_FLAGS"
  "$GOZK" probe --allow-read-only "${flags[@]}" "$config" && return
  echo "Error contacting service. It is probably not running."
  return 1
}

case $verb in
start) start ;;
stop) stop ;;
restart) stop && start ;;
status) status ;;
start-foreground)
  require_directories
  [ -n "$ZOO_NOEXEC" ] || exec "${server[@]}"
  "${server[@]}"
  ;;
version)
  set -o pipefail
  "$GOZK" version | sed -E 's/^gozk (.*) \(ZooKeeper ([^,]*),.*/Apache ZooKeeper, version \2-gozk \1/'
  ;;
print-cmd)
  printf 'SERVER_JVMFLAGS=%q JVMFLAGS=%q ' "$SERVER_JVMFLAGS" "$JVMFLAGS"
  printf '%q ' "${server[@]}"
  printf '> %q 2>&1 < /dev/null\n' "$output"
  ;;
*) usage ;;
esac
