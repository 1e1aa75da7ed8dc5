#!/usr/bin/env bash
# Predicts steps from a `check`, and replays them on the same cluster.
#
#   replay.sh testbed HOSTS [MPIRUN OPTIONS]   links capped at 400 Mbit/s; it needs root
#   replay.sh fault HOSTS [MPIRUN OPTIONS]     the same, with and without one host at 40%
#   replay.sh simulated HOSTS                  SimGrid's fat tree; build the simgrid preset first
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
hosts=${2:-}
options=("${@:3}")

# TP, EP, PP, the bytes of an activation, and the nanoseconds of a pass.
workload() {
  echo "HYBRID_TRANSFORMER model_parallel_NPU_group: $1 ep: $2 pp: $3 ga: 4 pp_comm: $4"
  echo 10
  echo "grad_gather -1 0 NONE 0 0 NONE 0 0 ALLGATHER $((2 * $4)) 100"
  echo "grad_param_comm -1 0 NONE 0 0 NONE 0 0 ALLREDUCE $((4 * $4)) 100"
  for _ in 1 2 3 4; do
    echo "attention -1 $5 ALLREDUCE $4 $5 ALLREDUCE $4 $5 NONE 0 100"
    echo "mlp -1 $5 ALLGATHER $4 $5 ALLTOALL_EP $4 $5 NONE 0 100"
  done
}

case ${1:-} in
  testbed | fault)
    export TESTBED_NAME=replay$$ TESTBED_TIMEOUT=300
    testbed=$root/tests/rigs/testbed.sh
    trap '"$testbed" down; rm -rf "$work"' EXIT
    "$testbed" up "$hosts"
    "$testbed" shape tx all 400
    launch() { "$testbed" run "${options[@]}" "$root/build/commgauge" "$@" --quiet; }
    launch check --out "$work/check.json" >/dev/null
    layouts=("$hosts 1 1" "1 $hosts 1" "1 1 $hosts" "2 2 1" "2 1 2") compute_ns=20000000 steps=3
    ;;
  simulated)
    trap 'rm -rf "$work"' EXIT
    build=$root/build-simgrid
    # The workloads have no broadcast, and `check`'s pipelined ones take the simulator very long.
    launch() {
      "$root/tests/rigs/simulate.sh" "$build/tests/fat_tree.so" "$hosts" --cfg=smpi/bcast:binomial_tree \
        "$build/commgauge" "$@" --quiet
    }
    launch check -n 2 -w 0 --window 1 --link-size 256K --largest 16M --out "$work/check.json" >/dev/null
    layouts=("8 1 1" "1 8 1" "4 4 4" "8 2 2" "2 1 8") compute_ns=200000 steps=1
    ;;
  *) sed -n '4,6s/^# */usage: /p' "$0" >&2 && exit 2 ;;
esac

replay() { launch step "$work/workload.txt" --replay --from "$work/$1.json" -n "$steps" --format json 2>/dev/null; }
percent='def percent: . * 1000 - 1000 | round / 10 | "\(.)%";'

# Each state of the cluster is predicted from the other's check, and then replayed.
price_fault() {
  local step=("$root/build/commgauge" step "$work/workload.txt" --gpus "$hosts" --format json)
  {
    "$testbed" shape tx 2 400 && replay check
    "$testbed" shape tx 2 160 && replay faulty
    "${step[@]}" --from "$work/faulty.json" 2>/dev/null
    "${step[@]}" --from "$work/check.json" --slow-nic 40% 2>/dev/null
  } | jq -rs "$percent"'"\(.[2].fault.healthy_us / .[0].measured_us | percent) error without it, " +
                        "\(.[3].total_us / .[1].measured_us | percent) with it"'
}

sizes=(1048576 4194304)
if [[ $1 == fault ]]; then
  sizes=(2097152)
  "$testbed" shape tx 2 160
  launch check --out "$work/faulty.json" &>/dev/null || (($? == 1))
fi
for layout in "${layouts[@]}"; do
  read -r tp ep pp <<<"$layout"
  for bytes in "${sizes[@]}"; do
    workload "$tp" "$ep" "$pp" "$bytes" "$compute_ns" >"$work/workload.txt"
    echo -n "TP $tp, EP $ep, PP $pp, $((bytes >> 20)) MiB: "
    if [[ $1 == fault ]]; then
      price_fault
    else
      replay check | jq -r "$percent"'"\(.total_us / .measured_us | percent) error; " +
                                      "\(.compute_us / .measured_us * 100 | round)% of the step is compute"'
    fi
  done
done
