#!/usr/bin/env bash
# Time and memory to read a log of 200 MB: NCCL's debug messages inside a table, then others' chatter.
set -euo pipefail
cd "$(dirname "$0")/.."
log=$(mktemp)
trap 'rm -f "$log"' EXIT

for line in 'gpu01:101:133 [0] NCCL INFO AllGather: opCount 5e sendbuff 0x7f3a recvbuff 0x7f3b count 65536' \
  ' 0: [1769860800.123456] [gpu01:101:0] ucp_worker.c:1783 UCX  DEBUG ep_cfg[2]: tag(rc_mlx5/mlx5_0:1)'; do
  awk -v line="$line" '{ print } /elements/ { for (i = 0; i < 2e8 / length(line); i++) print line }' \
    tests/samples/logs/nccl-tests.log >"$log"
  /usr/bin/time -f "$(($(stat -c %s "$log") / 1000000)) MB in %e s and %M KiB" \
    "${BUILD:-build}/commgauge" show "$log" --format csv | wc -l
done
