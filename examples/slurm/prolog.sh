#!/bin/bash
# Tests the links between a job's own nodes before it starts. If that drains one, a batch job goes
# back into the queue. The ranks meet over Gloo, since a prolog cannot call srun. In slurm.conf:
#
#   Prolog=/etc/slurm/commgauge/prolog.sh
#   PrologFlags=Alloc
#
# It always exits 0: Slurm drains the node of a prolog that fails, whoever was at fault. Use it only
# where jobs have whole nodes, or it disturbs others and blames their traffic on a node.
here=$(dirname "$0")
# shellcheck source=examples/slurm/settings.sh
source "$here/settings.sh"

mapfile -t nodes < <(scontrol show hostnames "${SLURM_JOB_NODELIST:-$SLURM_NODELIST}")
((${#nodes[@]} > 1)) || exit 0
for rank in "${!nodes[@]}"; do [[ ${nodes[rank]} != "$SLURMD_NODENAME" ]] || export RANK=$rank; done
export WORLD_SIZE=${#nodes[@]} LOCAL_RANK=0 MASTER_ADDR=${nodes[0]}
export MASTER_PORT=$((29000 + SLURM_JOB_ID % 400)) COMMGAUGE_NODE_NAME=$SLURMD_NODENAME

mkdir -p "$RESULTS/prologs"
result=$RESULTS/prologs/$(date -u +%Y%m%d-%H%M%S)-job$SLURM_JOB_ID-$SLURMD_NODENAME.json
"$COMMGAUGE" check --backend gloo --quiet --out "$result" "${PROLOG_FLAGS[@]}"

# Only one node has the results.
[[ -e $result ]] || exit 0
"$here/drain.sh" diagnose "$result"
(($? != 1)) || scontrol requeue "$SLURM_JOB_ID"
exit 0
