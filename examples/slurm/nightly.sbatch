#!/bin/bash
# Checks an allocation, drains what is at fault, and brings the history and the metrics up to date.
# Submit it each night, from this folder and as a user who may drain:
#
#   sbatch --nodes=64 nightly.sbatch
#
# On GPU nodes, add --ntasks-per-node=8 --gpus-per-node=8 --cpus-per-task=4, with your numbers.
#SBATCH --job-name=commgauge-nightly
#SBATCH --exclusive
#SBATCH --ntasks-per-node=1
#SBATCH --time=5
here=$SLURM_SUBMIT_DIR
# shellcheck source=examples/slurm/common.sh
source "$here/common.sh"

# Whether most nodes see what this one writes there. Another node may come first tomorrow.
is_shared() {
  local mark seen nodes=$SLURM_JOB_NUM_NODES
  mark=$(mktemp --tmpdir="$1" .shared-XXXXXX 2>/dev/null) || return 1
  seen=$(srun --mpi=none --ntasks="$nodes" --ntasks-per-node=1 timeout 20 ls "$mark" 2>/dev/null | wc -l)
  rm -f "$mark"
  ((2 * seen > nodes))
}

has_commands srun "$COMMGAUGE" || exit 2
folder=${SHARED:-$RESULTS}
mkdir -p "$folder/nights" || exit 2
result=$folder/nights/$(date -u +%Y%m%d-%H%M%S).json
# Findings must carry Slurm's names for the nodes.
# shellcheck disable=SC2016
srun --mpi="$MPI_TYPE" --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --kill-on-bad-exit \
  sh -c 'exec "$@" --node-name "$SLURMD_NODENAME"' - "$COMMGAUGE" check --out "$result" "${NIGHTLY_FLAGS[@]}"
"$here/drain.sh" diagnose "$result"
outcome=$?

if ! is_shared "$folder"; then
  complain "$folder is on this node's own disk, so there is no history and no metrics." \
    "Set SHARED in settings.sh to a folder that all nodes share."
  exit 2
fi
# On this node's own disk, tonight's alerts would fire until the node next comes first.
if ! is_shared "$METRICS"; then
  METRICS=$folder/metrics
  mkdir -p "$METRICS"
fi
publish nightly diagnose "$result"
publish history history "$folder/nights"
"$COMMGAUGE" history "$folder/nights" --report "$folder/history.html"
exit $outcome
