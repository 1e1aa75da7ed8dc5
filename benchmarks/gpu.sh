#!/usr/bin/env bash
# Compares copies with a bare cudaMemcpyAsync loop and, if NCCL_TESTS names a folder of nccl-tests'
# programs built with MPI, collectives with those. Two ranks share the first GPU over loopback.
set -euo pipefail
# shellcheck source=benchmarks/compare.sh
source "$(dirname "$0")/compare.sh"

bare_copy() {
  local bytes
  for bytes in 1048576 16777216 268435456; do
    echo "$bytes $("$build/benchmarks/bare_copy" "$1" $bytes $((bytes > 20000000 ? 20 : 200)))"
  done
}
for op in ${COPIES-host_to_device device_to_host}; do
  compare "$op against a bare loop" "ours 1 $op --sizes 1M,16M,256M --budget 0.6" "bare_copy $op"
done
[[ ${NCCL_TESTS:-} ]] || exit 0

export CUDA_VISIBLE_DEVICES=0 NCCL_SOCKET_IFNAME=lo NCCL_NET=Socket NCCL_TESTS_DEVICE=0
sizes=(-b 1M -e 64M -f 4 -n "${ITERATIONS:-36}")
nccl_tests() {
  local program=("$NCCL_TESTS/$1_perf" "${sizes[@]}" -c 0)
  "${mpiexec[@]}" -n 1 env NCCL_HOSTID=a "${program[@]}" : -n 1 env NCCL_HOSTID=b "${program[@]}" |
    awk '/^ *[0-9]/ { print $1, $6 }'
}
for names in ${COLLECTIVES:-allreduce:all_reduce allgather:all_gather alltoall:alltoall}; do
  compare "${names%:*} against nccl-tests" \
    "ours 2 ${names%:*} ${sizes[*]} --backend nccl --share-gpu" "nccl_tests ${names#*:}"
done
