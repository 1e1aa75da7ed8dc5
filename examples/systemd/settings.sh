# shellcheck shell=bash disable=SC2034
# What nightly.sh needs to know of a site.

# The program, at the same path on all hosts.
COMMGAUGE=/usr/local/bin/commgauge

# What starts the ranks. Put the host that runs the timer first in the list, since the first rank
# writes the result. On GPU hosts, give one rank for each GPU, as in ppr:8:node.
LAUNCHER=(mpirun --hostfile /etc/commgauge/hosts --map-by ppr:1:node)

# Such as (--expect 400Gb/s).
CHECK_FLAGS=()
HISTORY_FLAGS=(--since 90d)

# A launcher that hangs is stopped after this long. Keep it under the service's TimeoutStartSec.
LONGEST_CHECK=15m

# Result files go here, and the metrics into node_exporter's folder if that exists.
RESULTS=/var/lib/commgauge
METRICS=/var/lib/prometheus/node-exporter
