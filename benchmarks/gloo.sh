#!/usr/bin/env bash
# Our all-reduce on Gloo beside torch.distributed's, on HOSTS (4) hosts whose links are capped at
# MBIT (400, or off). It needs root and Debian's python3-torch.
set -euo pipefail
# shellcheck source=benchmarks/compare.sh
source "$(dirname "$0")/compare.sh"
testbed=$root/tests/rigs/testbed.sh
export TESTBED_NAME=bench$$
work=$(mktemp -d)
trap '"$testbed" down; rm -rf "$work"' EXIT
cd "$work"
"$testbed" up "${HOSTS:-4}"
"$testbed" shape tx all "${MBIT:-400}"
sizes=${SIZES:-65536,1048576,4194304}

with_commgauge() {
  "$testbed" pods "$build/commgauge" bench allreduce --in-place --sizes "$sizes" -n 18 --quiet --format csv |
    awk -F, 'NR > 1 { print $9, $10 }'
}
# shellcheck disable=SC2086
with_torch() { "$testbed" pods "${PYTHON:-/usr/bin/python3}" "$root/benchmarks/torch_allreduce.py" ${sizes//,/ }; }

compare "allreduce against torch.distributed" with_commgauge with_torch
