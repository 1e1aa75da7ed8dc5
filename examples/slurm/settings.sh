# shellcheck shell=bash disable=SC2034
# What the scripts beside this one need to know of a site. Slurm gives a prolog no PATH.
export PATH=/usr/local/bin:/usr/bin:/bin
COMMGAUGE=commgauge

# No script drains a node if more than this share of the cluster would then be out of service.
MOST_DRAINED_PERCENT=10

# The health check: what each node must have, as in (--gpus 8 --nics 8 --expect 400Gb/s).
INSPECT_FLAGS=()

# The prolog measures TCP between the nodes. Unset, it takes the network that their names are on.
# export GLOO_SOCKET_IFNAME=ib0
PROLOG_FLAGS=(--budget 2 --largest 1K --timeout 10 --memory host)

# The nightly job.
NIGHTLY_FLAGS=()
MPI_TYPE=pmix

# Result files go here, and the metrics into node_exporter's folder if that exists.
RESULTS=/var/lib/commgauge
METRICS=/var/lib/prometheus/node-exporter

# publish NAME ARGUMENTS...: the collector must never see half a file.
publish() {
  [[ -d $METRICS ]] || return 0
  local file=$METRICS/commgauge-$1.prom
  "$COMMGAUGE" "${@:2}" --format prometheus >"$file.$$" 2>/dev/null || true
  if [[ -s $file.$$ ]]; then mv "$file.$$" "$file"; else rm -f "$file.$$"; fi
}
