#!/bin/bash
# Tests the links between a job's own nodes before it starts. If that drains one, a batch job goes
# back into the queue. The ranks meet over Gloo, since a prolog cannot call srun. In slurm.conf:
#
#   Prolog=/etc/slurm/commgauge/prolog.sh
#   PrologFlags=Alloc
#
# It always exits 0: Slurm drains the node of a prolog that fails, whoever was at fault. If it could
# not check, it says so in the system's log and in the metrics.
here=$(dirname "$0")
# shellcheck source=examples/slurm/common.sh
source "$here/common.sh"

give_up() {
  complain "job $SLURM_JOB_ID starts unchecked, since $*"
  set_metrics prolog "$(no_verdict prolog)"
  exit 0
}

has_commands scontrol squeue "$COMMGAUGE" || give_up "a command is missing"
list=${SLURM_JOB_NODELIST:-$SLURM_NODELIST}
names=$(scontrol show hostnames "$list") || give_up "scontrol failed"
mapfile -t nodes <<<"$names"
((${#nodes[@]} > 1)) || exit 0
for rank in "${!nodes[@]}"; do [[ ${nodes[rank]} != "$SLURMD_NODENAME" ]] || export RANK=$rank; done
export WORLD_SIZE=${#nodes[@]} LOCAL_RANK=0 MASTER_ADDR=${nodes[0]}
export MASTER_PORT=$((29000 + SLURM_JOB_ID % 400)) COMMGAUGE_NODE_NAME=$SLURMD_NODENAME

mkdir -p "$RESULTS/prologs"
result=$RESULTS/prologs/$(date -u +%Y%m%d-%H%M%S)-job$SLURM_JOB_ID-$SLURMD_NODENAME.json
said=$("$COMMGAUGE" check --backend gloo --quiet --out "$result" "${PROLOG_FLAGS[@]}" 2>&1)
verdict=$?
((verdict <= 1)) || give_up "check exited $verdict: $(grep -m 1 '^commgauge: ' <<<"$said")"
rm -f "$METRICS/commgauge-prolog.prom"

# Only one node has the results.
[[ $verdict == 1 && -e $result ]] || exit 0
jobs=$(squeue --all --noheader --states running --nodelist "$list" --format %A) || give_up "squeue failed"
if grep -qvx -e "$SLURM_JOB_ID" -e '' <<<"$jobs"; then
  complain "nothing was drained, since the traffic of other jobs on these nodes may explain $result"
  exit 0
fi
"$here/drain.sh" diagnose "$result"
(($? != 1)) || scontrol requeue "$SLURM_JOB_ID"
exit 0
