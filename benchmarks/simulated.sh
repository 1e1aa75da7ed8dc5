#!/usr/bin/env bash
# Large clusters on SimGrid's fat tree at 100 Gbit/s. Build the simgrid preset first.
#
#   simulated.sh check HOSTS [FLAGS]   plants a slow sender, a slow receiver and a slow uplink
#   simulated.sh links HOSTS [FLAGS]   prints the simulated time of `links`
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
build=${BUILD:-$root/build-simgrid}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

simulate() {
  "$root/tests/rigs/simulate.sh" "$build/tests/fat_tree.so" "$1" "$build/commgauge" "${@:2}" \
    --out "$work/result.json"
}

case ${1:-} in
  check)
    SIM_DEGRADE=37:0:0=25,20:0:3=50,17:5:1=20 \
      simulate "$2" check -n 2 -w 0 --window 1 --link-size 256K --largest 1K "${@:3}"
    ;;
  links) simulate "$2" links "${@:3}" | grep -E 'Median|simulated' ;;
  *) sed -n '4,5s/^# */usage: /p' "$0" >&2 && exit 2 ;;
esac
