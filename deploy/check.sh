#!/usr/bin/env bash
# Checks the unit, the chart, the compose file and the Dockerfile with no container
# engine. Each server runs in a chroot and a network namespace of its own.
# Needs root on Linux, Go, helm, docker-compose, systemd-analyze, ip and jq.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ $# -eq 0 ]; then
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  TARGETOS=linux TARGETARCH=$(go env GOARCH) sh -c "$(sed -n "s|^RUN \(.*go build.*\) -o /gozk |\1 -o $work/gozk |p" deploy/Dockerfile)"
  sed "s|/usr/local/bin/|$work/|" deploy/systemd/gozk.service >"$work/gozk.service"
  systemd-analyze verify --recursive-errors=no "$work/gozk.service"
  helm lint --strict --kube-version 1.28.0 deploy/helm/gozk
  helm template zk deploy/helm/gozk --kube-version 1.28.0 >"$work/chart.yaml"
  docker-compose -f deploy/compose.yaml config --format json >"$work/compose.json"
  for kind in compose chart; do
    unshare --net --mount --pid --kill-child deploy/check.sh "$kind" "$work"
    echo "ok: a first boot and a rolling restart, as the $kind file has them"
  done
  exit
fi

kind=$1 work=$2

variables() {
  if [ "$kind" = compose ]; then
    jq -r ".services.zk$1.environment | to_entries[] | .key + \"=\" + .value" "$work/compose.json"
  else
    echo "ZOO_MY_ID=$1"
    sed -nE 's/^ *- \{ name: "?(ZOO_[A-Z_]*)"?, value: "?([^"]*)"? \}$/\1=\2/p' "$work/chart.yaml"
  fi
}

# inside ID COMMAND... replaces its shell, so that the command gets the signals.
inside() {
  local environment
  mapfile -t environment < <(variables "$1")
  exec ip netns exec "zk$1" env -i "PATH=$PATH:/usr/local/bin" "${environment[@]}" chroot --userspec=1000:1000 "$work/$kind$1" "${@:2}"
}

mapfile -t server < <(sed -n 's/^CMD //p' deploy/Dockerfile | jq -r '.[]')
mapfile -t probe < <(sed -n 's/^HEALTHCHECK .* CMD //p' deploy/Dockerfile | jq -r '.[]')

start() {
  inside "$1" "${server[@]}" >>"$work/$kind$1.log" 2>&1 &
  pids[$1]=$!
}

eventually() {
  local deadline=$((SECONDS + 60))
  until ("$@") >"$work/out" 2>&1; do
    [ $SECONDS -lt $deadline ] || { tail "$work/out" "$work/$kind"?.log && exit 1; }
    sleep 0.2
  done
}

not_ready() { ! (inside 1 "${probe[@]}") 2>"$work/why" && grep -q 'not serving' "$work/why"; }

mount -t tmpfs tmpfs /run
ip link add bridge0 up type bridge
for id in 1 2 3; do
  ip netns add "zk$id"
  ip link add "zk$id" type veth peer name eth0 netns "zk$id"
  ip link set "zk$id" up master bridge0
  ip -n "zk$id" address add "10.0.0.$id/24" dev eth0
  ip -n "zk$id" link set eth0 up
  ip -n "zk$id" link set lo up
  install -D "$work/gozk" "$work/$kind$id/usr/local/bin/gozk"
  install -d -o 1000 "$work/$kind$id"/{conf,data}
  install -D -m 644 <(echo 127.0.0.1 localhost) "$work/$kind$id/etc/hosts"
done

# A compose service knows its own name from the start. A pod may not.
hosts() { variables 1 | grep -oE 'server\.[0-9]=[^:]*' | sed -E 's/server\.(.)=/10.0.0.\1 /'; }
[ "$kind" = chart ] || hosts | head -n 1 >>"$work/${kind}1/etc/hosts"
start 1
eventually not_ready
hosts | tee -a "$work/$kind"?/etc/hosts >/dev/null
start 2
start 3
for id in 1 2 3; do
  eventually inside "$id" "${probe[@]}"
done
for id in 1 2 3; do
  eventually inside "$id" gozk status --ok-to-stop "$id"
  kill "${pids[id]}"
  wait "${pids[id]}"
  rm "$work/$kind$id/conf/zoo.cfg"
  eventually inside $((id % 3 + 1)) gozk create --parents "/while-down/$id"
  start "$id"
  eventually inside "$id" "${probe[@]}"
  (inside "$id" gozk get "/while-down/$id")
done
