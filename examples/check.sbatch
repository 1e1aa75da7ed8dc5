#!/bin/bash
# Checks an allocation, and lists its healthy hosts. Arguments go to `commgauge check`:
#
#   sbatch --nodes=16 examples/check.sbatch --expect 400Gb/s
#
# On GPU nodes, add --ntasks-per-node=8 --gpus-per-node=8 --cpus-per-task=4, with your numbers.
# For MPICH, set SLURM_MPI_TYPE=pmi2.
#SBATCH --job-name=commgauge
#SBATCH --output=commgauge-%j.out
#SBATCH --ntasks-per-node=1
#SBATCH --time=5

# From Slurm 22.05, srun no longer takes the cores of a task from the job.
srun --mpi="${SLURM_MPI_TYPE:-pmix}" --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --kill-on-bad-exit \
  "${COMMGAUGE:-build/commgauge}" check \
  --out "commgauge-$SLURM_JOB_ID.json" --healthy-hosts "healthy-$SLURM_JOB_ID.txt" "$@"
