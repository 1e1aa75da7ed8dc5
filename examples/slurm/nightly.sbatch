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
# shellcheck source=examples/slurm/settings.sh
source "$here/settings.sh"

mkdir -p "$RESULTS/nights"
result=$RESULTS/nights/$(date -u +%Y%m%d-%H%M%S).json
# Findings must carry Slurm's names for the nodes.
# shellcheck disable=SC2016
srun --mpi="$MPI_TYPE" --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --kill-on-bad-exit \
  sh -c 'exec "$@" --node-name "$SLURMD_NODENAME"' - "$COMMGAUGE" check --out "$result" "${NIGHTLY_FLAGS[@]}"

publish nightly diagnose "$result"
publish history history "$RESULTS/nights"
"$COMMGAUGE" history "$RESULTS/nights" --report "$RESULTS/history.html"
exec "$here/drain.sh" diagnose "$result"
