#!/bin/bash
# Judges this node's GPUs, NICs and PCIe, with no traffic. In slurm.conf:
#
#   HealthCheckProgram=/etc/slurm/commgauge/health-check.sh
#   HealthCheckInterval=300
here=$(dirname "$0")
# shellcheck source=examples/slurm/common.sh
source "$here/common.sh"

export COMMGAUGE_NODE_NAME=${SLURMD_NODENAME:-$(hostname -s)}
publish inspect inspect "${INSPECT_FLAGS[@]}"
exec "$here/drain.sh" inspect "${INSPECT_FLAGS[@]}"
