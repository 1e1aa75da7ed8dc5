#!/usr/bin/env bash
# Real Slurm inside the testbed's namespaces. Run `testbed.sh up N` first.
# usage: slurm.sh up | down | COMMAND [ARGS]      e.g. slurm.sh srun --mpi=pmix -N2 build/commgauge check
# Needs Debian's slurmctld, slurmd, slurm-client and munge: installed, or unpacked under SLURM_ROOT.
# SLURM_MORE_CONF holds further lines for slurm.conf.
set -euo pipefail
HERE=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
TESTBED=$HERE/testbed.sh
export TESTBED_STATE=${TESTBED_STATE:-${TMPDIR:-/tmp}/testbed-${TESTBED_NAME:-tb}}
DIR=$TESTBED_STATE/tmp/slurm
ROOT=${SLURM_ROOT:-}
PLUGINS=$(echo "$ROOT"/usr/lib/*/slurm-wlm)
export SLURM_CONF=$DIR/slurm.conf
if [[ $ROOT ]]; then
  export PATH=$ROOT/usr/sbin:$ROOT/usr/bin:$PATH LD_LIBRARY_PATH=$PLUGINS:${PLUGINS%/*}
fi

# start HOST COMMAND...: a daemon in the foreground of its own background job.
start() {
  "$TESTBED" exec "$@" </dev/null >>"$DIR/daemons.log" 2>&1 &
  echo $! >>"$DIR/pids"
}

down() {
  local pid i
  [[ -f $DIR/pids ]] || return 0
  for pid in $(tac "$DIR/pids"); do
    [[ $(ip netns identify "$pid" 2>/dev/null) == "${TESTBED_NAME:-tb}"-* ]] || continue # stale id
    kill "$pid"
    for ((i = 0; i < 50; i++)); do [[ -e /proc/$pid/exe ]] || break; sleep 0.1; done
  done
  rm -rf "$DIR"
}

up() {
  local count i
  count=$(<"$TESTBED_STATE/count")
  down
  mkdir -p "$DIR/state"
  sed "s|@DIR@|$DIR|; s|@PLUGINS@|$PLUGINS|; s|@LAST@|$((count - 1))|" "$HERE/slurm.conf.in" >"$SLURM_CONF"
  echo "${SLURM_MORE_CONF:-}" >>"$SLURM_CONF"
  # `ip netns exec` remounts /sys, so autodetection finds no cgroups and slurmd exits. None is used.
  echo CgroupPlugin=cgroup/v1 >"$DIR/cgroup.conf"
  # Slurm hands out any device files as GPUs. Every second host is on the second switch.
  for ((i = 0; i < 8; i++)); do mknod "$DIR/gpu$i" c 1 3; done
  echo "Name=gpu File=$DIR/gpu[0-7]" >"$DIR/gres.conf"
  printf 'SwitchName=leaf%s Nodes=h[%s]\n' 0 "$(seq -s, 0 2 $((count - 1)))" 1 "$(seq -s, 1 2 $((count - 1)))" >"$DIR/topology.conf"
  echo 'SwitchName=spine Switches=leaf[0-1]' >>"$DIR/topology.conf"
  (umask 077 && head -c 128 /dev/urandom >"$DIR/munge.key")
  start head munged --foreground --key-file="$DIR/munge.key" --socket="$DIR/munge.socket" \
    --pid-file="$DIR/munged.pid" --seed-file="$DIR/munged.seed"
  for ((i = 0; i < 50; i++)); do [[ -S $DIR/munge.socket ]] && break; sleep 0.1; done
  start head slurmctld -D
  for ((i = 0; i < count; i++)); do
    mkdir "$DIR/spool-h$i"
    start "$i" slurmd -D -N "h$i" -d "$ROOT/usr/sbin/slurmstepd"
  done
  for ((i = 0; i < 30; i++)); do
    [[ $("$TESTBED" exec head timeout 2 sinfo -h -t idle -o '%D %t') == "$count idle" ]] && return
    sleep 0.5
  done
  echo "slurm.sh: nodes did not come up; see $DIR" >&2
  return 1
}

case ${1:?up, down or a Slurm command} in
  up | down) "$1" ;;
  *)
    export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp OMPI_MCA_btl_tcp_if_include=data0
    export OMPI_MCA_mpi_yield_when_idle=1 UCX_TLS=tcp,self UCX_NET_DEVICES=data0
    exec "$TESTBED" exec head timeout -k 3 "${TESTBED_TIMEOUT:-60}" "$@" ;;
esac
