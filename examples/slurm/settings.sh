# shellcheck shell=bash disable=SC2034
# What the scripts beside this one need to know of a site.
COMMGAUGE=commgauge

# The folder of sinfo and scontrol. Left empty, they are looked for in PATH and beside slurmd.
SLURM_BIN=

# No script drains a node if more than this share of the cluster would then be out of service. At 10, a
# cluster of under 10 nodes never drains one: give 25 for 4 nodes.
MOST_DRAINED_PERCENT=10

# The health check: what each node must have, as in (--gpus 8 --nics 8 --expect 400Gb/s).
# Give --nics, or better --rails with the PCI address of each rail. Without either, a node whose dead
# rails look like spare ports is UNKNOWN, and is not drained. Try the flags on a healthy node first.
INSPECT_FLAGS=()

# The prolog measures TCP between the nodes. Unset, it takes the network that their names are on.
# export GLOO_SOCKET_IFNAME=ib0
PROLOG_FLAGS=(--budget 2 --largest 1K --timeout 10 --memory host)
# Its ranks prove through munge that they are root's. Where Slurm runs without munge, put the output
# of `openssl rand -hex 32` in a file that only root can read, the same on all nodes.
# export COMMGAUGE_SECRET_FILE=/etc/slurm/commgauge/secret

# The nightly job.
NIGHTLY_FLAGS=()
MPI_TYPE=pmix
# Its history needs a folder that all nodes share. Left empty, that is RESULTS.
SHARED=

# Result files go here, and the metrics into node_exporter's folder if that exists.
RESULTS=/var/lib/commgauge
METRICS=/var/lib/prometheus/node-exporter
