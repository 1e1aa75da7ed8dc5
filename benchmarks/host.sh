#!/usr/bin/env bash
# Compares two local ranks with a bare MPI loop and, if OSU names a folder that holds osu_bw and
# osu_allreduce 7.x, with those. Build with -DCOMMGAUGE_BENCHMARKS=ON first.
set -euo pipefail
# shellcheck source=benchmarks/compare.sh
source "$(dirname "$0")/compare.sh"

bare_latency() { echo "8 $("${mpiexec[@]}" -n 2 "$build/benchmarks/bare_latency")"; }
compare "Latency against a bare loop" "ours 2 latency --sizes 8 -n 250000" bare_latency
[[ ${OSU:-} ]] || exit 0

# -b multiple gives each message of the window a buffer of its own, as we always do.
osu_bw() {
  "${mpiexec[@]}" -n 2 "$OSU/osu_bw" -b multiple -m "$1:$1" -i "$2" |
    awk '/^[0-9]/ { print $1, $1 / $2 }'
}
osu_allreduce() {
  "${mpiexec[@]}" -n 2 "$OSU/osu_allreduce" -T mpi_float -m "$1:$1" -i "$2" |
    awk '/^[0-9]/ { print $1, $2 }'
}
for size_and_count in "65536 200" "1048576 20" "4194304 10"; do
  read -r size count <<<"$size_and_count"
  compare "Bandwidth against osu_bw" "ours 2 bandwidth --sizes $size -n $count" "osu_bw $size $count"
done
for size_and_count in "8 50000" "65536 5000" "1048576 500" "16777216 20"; do
  read -r size count <<<"$size_and_count"
  compare "All-reduce against osu_allreduce" "ours 2 allreduce --sizes $size -n $count" \
    "osu_allreduce $size $count"
done
