#!/usr/bin/env bash
# Compares two local ranks with a bare MPI loop and, if OSU names a folder that holds the programs
# of OSU 7.x, with those. Build with -DCOMMGAUGE_BENCHMARKS=ON first.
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

# osu_one_sided PROGRAM BYTES COUNT
osu_one_sided() {
  "${mpiexec[@]}" -n 2 "$OSU/$1" -m "$2:$2" -i "$3" |
    awk -v name="$1" '/^[0-9]/ { print $1, (name ~ /_bw$/ ? $1 / $2 : $2) }'
}
for op in put get; do
  for size_and_count in "8 20000" "65536 100" "1048576 10"; do
    read -r size count <<<"$size_and_count"
    compare "$op against osu_${op}_bw" "ours 2 $op --sizes $size -n $count" \
      "osu_one_sided osu_${op}_bw $size $count"
    compare "$op against osu_${op}_latency" "ours 2 $op --window 1 --sizes $size -n $((20 * count))" \
      "osu_one_sided osu_${op}_latency $size $((20 * count))"
  done
done
