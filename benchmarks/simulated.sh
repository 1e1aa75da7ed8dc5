#!/usr/bin/env bash
# Large clusters on SimGrid's fat tree at 100 Gbit/s. Build the simgrid preset and its benchmarks first.
#
#   simulated.sh check HOSTS [FLAGS]   plants a slow sender, a slow receiver and a slow uplink
#   simulated.sh links HOSTS [FLAGS]   prints the simulated time of `links`
#   simulated.sh rails HOSTS [FLAGS]   times `check` on 8 rails, with one slow NIC
#   simulated.sh mailbox HOSTS         times the mailbox on 8 ranks a host, with and without routing
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
build=${BUILD:-$root/build-simgrid}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

on_fat_tree() { "$root/tests/rigs/simulate.sh" "$build/tests/fat_tree.so" "$@"; }
simulate() { on_fat_tree "$1" "$build/commgauge" "${@:2}" --out "$work/result.json"; }

case ${1:-} in
  check)
    SIM_DEGRADE=37:0:0=25,20:0:3=50,17:5:1=20 \
      simulate "$2" check -n 2 -w 0 --window 1 --link-size 256K --largest 1K "${@:3}"
    ;;
  links) simulate "$2" links "${@:3}" | grep -E 'Median|simulated' ;;
  rails)
    SIM_RAILS=8 SIM_DEGRADE=43:3:0=50 simulate "$2" check --endpoints rails "${@:3}"
    ;;
  mailbox)
    # One switch, waiting ranks that look every 10 us, and no ring for the closing sums keep the
    # simulator's events few.
    export SIM_PPN=8 SIM_HOSTS_PER_LEAF=128 SIM_SPINES=1 SIM_LOCAL_GBIT=800
    for routing in direct node; do
      on_fat_tree "$2" --cfg=network/optim:Full --cfg=smpi/test:0 --cfg=smpi/iprobe:0 \
        --cfg=smpi/wtime:5e-6 --cfg=smpi/allreduce:rdb "$build/benchmarks/mailbox_scale" "$routing" 131072
    done
    ;;
  *) sed -n '4,7s/^# */usage: /p' "$0" >&2 && exit 2 ;;
esac
