#!/usr/bin/env bash
# Tests the GPU paths on real hardware. One GPU is enough, and all traffic stays on loopback.
#
#   scripts/test-gpu.sh [BUILD_FOLDER]
#
# MPIEXEC is the launcher with its flags, if not the build's own. LARGEST (8G) is the size at which
# verification is tried. ONLY is a pattern that selects tests by name. LIMIT (300) bounds a launch.
set -uo pipefail

build=$(realpath "${1:-$(dirname "$0")/../build}")
commgauge=$build/commgauge
faults=$build/tests/mpi_faults.so
largest=${LARGEST:-8G}
read -ra mpiexec <<<"${MPIEXEC:-$(sed -n 's/^COMMGAUGE_MPIEXEC:[A-Z]*=//p' "$build/CMakeCache.txt")}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit

export NCCL_SOCKET_IFNAME=lo NCCL_NET=Socket NCCL_RAS_ENABLE=0
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_plm_rsh_agent=false
export OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_rmaps_base_oversubscribe=1
export PRTE_MCA_hwloc_default_binding_policy=none PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=^tcp,openib,ofi,uct

passed=0 failed=0

# launch RANKS [NAME=VALUE...] -- ARGUMENTS...
launch() {
  local ranks=$1 settings=()
  shift
  while [[ $1 != -- ]]; do settings+=("$1") && shift; done
  timeout -k 5 "${LIMIT:-300}" "${mpiexec[@]}" -n "$ranks" env "${settings[@]}" "$commgauge" "${@:2}" \
    --quiet --format csv >out 2>err </dev/null
}

# rows COUNT PATTERN: there are that many rows of this kind, measured and verified.
# A barrier has no data to verify.
rows() {
  local found
  found=$(awk -F, -v pattern="$2" 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
    $0 ~ pattern && $at["status"] == "ok" && ($at["verified"] == "true" || $at["op"] == "barrier")' out |
    wc -l)
  [[ $found == "$1" ]] || { echo "expected $1 good rows like '$2', found $found" >>err && false; }
}

# ends_with CODE PATTERN, straight after a launch.
ends_with() { [[ $? == "$1" ]] && grep -Eq "$2" err; }

test_copies() {
  launch 1 -- bench host_to_device device_to_host --sizes 1,1001,4M -n 6 && rows 6 ,cuda,cuda,
}

test_copies_as_graphs() {
  launch 1 -- bench host_to_device --sizes 1M --timing graph -n 12 && rows 1 ,graph,
}

test_verification_of_the_largest_size() {
  launch 1 -- bench host_to_device --sizes "$largest" -n 1 && rows 1 ,cuda,cuda,
}

test_a_flipped_bit_is_found_on_the_device() {
  launch 2 "LD_PRELOAD=$faults" FAULT=flip FAULT_OFFSET=654321 -- \
    bench allgather --sizes 1M -n 1 --memory cuda --stage --share-gpu
  ends_with 1 'rank 1 .* from rank 1 .* offset 654321'
}

test_mpi_on_pinned_memory() {
  launch 2 -- bench all --sizes 1000,1M -n 2 --window 4 --memory pinned --share-gpu &&
    rows 33 ,mpi,pinned,
}

test_mpi_on_staged_device_memory() {
  launch 2 -- bench all --sizes 1000,1M -n 2 --window 4 --memory cuda --stage --share-gpu &&
    rows 33 ,mpi,cuda-staged,
}

test_mpi_on_device_memory() {
  launch 2 -- bench all --sizes 1000,1M -n 2 --window 4 --memory cuda --share-gpu &&
    rows 33 ,mpi,cuda || return
  if grep -q ,mpi,cuda, out; then echo -n '(CUDA-aware) '; else echo -n '(not CUDA-aware) '; fi
}

nccl() { launch 2 -- bench "$@" --backend nccl --share-gpu; }

test_every_nccl_operation() { nccl all --sizes 1000,1M -n 2 --window 4 && rows 33 ,nccl,cuda,; }
test_nccl_one_at_a_time() { nccl all --sizes 64K -n 2 --window 4 --timing single && rows 17 ,single,; }
test_nccl_as_graphs() { nccl all --sizes 64K -n 2 --window 4 --timing graph && rows 17 ,graph,; }
test_nccl_in_place() { nccl all --sizes 64K -n 2 --window 4 --in-place -r 1 && rows 7 ,nccl,cuda,true,; }
test_nccl_on_pinned_memory() { nccl allreduce sendrecv --sizes 1M -n 2 --memory pinned && rows 2 ,pinned,; }

test_nccl_with_uneven_counts() { nccl alltoallv --skew 2 --sizes 1000,1M -n 2 && rows 2 ',skew 2,'; }
test_nccl_beside_computation() { nccl allreduce --overlap --sizes 1M -n 6 && rows 1 ,single,; }

test_every_nccl_type_and_operator() {
  nccl allreduce reduce_scatter --sizes 100000 -n 1 -d all -o all --buffers reused && rows 100 ,nccl,
}

test_every_nccl_type_and_operator_on_three_ranks() {
  launch 3 -- bench allreduce --sizes 100000 -n 1 -d all -o all --buffers reused --backend nccl \
    --share-gpu && rows 50 ,nccl,
}

test_nccl_links() {
  launch 2 -- links --backend nccl --share-gpu --budget 2 && rows 4 ,nccl,cuda,
}

test_check_adds_the_gpu_layers() {
  launch 2 -- check --share-gpu --gpus 1 --budget 6 --out check.json
  (($? <= 1)) && rows 2 '^host_to_device,' && grep -q '^allreduce,nccl,cuda,.*,ok,' out &&
    grep -q '"uuid": "GPU-' check.json && grep -q '"nccl": "2' check.json
}

test_sharing_a_gpu_by_accident_is_refused() {
  launch 2 CUDA_VISIBLE_DEVICES=0 -- bench allreduce --backend nccl
  ends_with 2 'would use the same GPU'
}

test_no_device_is_reported() {
  launch 2 CUDA_VISIBLE_DEVICES= -- bench allreduce --backend nccl
  ends_with 3 'no device'
}

test_a_frozen_peer_times_nccl_out() {
  cat >freeze <<'SCRIPT'
#!/bin/sh
# Stops rank 1 once the first size is in the result file.
if [ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 1 ]; then
  (while kill -0 $$ && ! grep -qs '"ok"' hang.json; do sleep 0.1; done; kill -STOP $$) 2>&- >&- &
fi
exec "$@"
SCRIPT
  chmod +x freeze
  launch 2 ./freeze -- bench allgather --sizes 1M -n 1000000 --backend nccl --share-gpu \
    --timeout "${HANG_TIMEOUT:-8}" --out hang.json
  ends_with 3 'rank 1\) stopped responding'
}

for name in $(compgen -A function test_ | grep -E "${ONLY:-.}"); do
  echo -n "${name#test_}: "
  start=$SECONDS
  if "$name"; then
    echo "passed in $((SECONDS - start)) s" && ((++passed))
  else
    echo "FAILED in $((SECONDS - start)) s" && ((++failed))
    tail -n 15 err
  fi
done
echo "$passed passed, $failed failed"
((failed == 0 && passed > 0))
