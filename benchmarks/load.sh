#!/usr/bin/env bash
# Incast and the bisection against known caps, on hosts that send 400 Mbit/s. It needs root and jq.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
commgauge=$(realpath "${BUILD:-$root/build}")/commgauge
testbed=$root/tests/rigs/testbed.sh
export TESTBED_NAME=bench$$
trap '"$testbed" down' EXIT

# share MBIT FILTER ARGUMENTS...: the rates that the filter picks, over what TCP carries of that cap.
share() {
  "$testbed" run "$commgauge" "${@:3}" --quiet --format json 2>/dev/null |
    jq -r "[$2 | . * 8000 / ($1 * 0.993) * 1000 | round / 10 | \"\\(.)%\"] | join(\" \")"
}

for hosts in 4 8; do
  "$testbed" up $hosts 2
  "$testbed" shape tx all 400
  for uplink in 50 100 400; do
    "$testbed" shape uplink $uplink
    echo "bisection of $hosts hosts over $uplink Mbit/s: $(share $uplink .bisection.GBps congestion --budget 6)"
  done
done
"$testbed" shape uplink off
"$testbed" shape rx 0 200
echo "incast: $(share 200 '.records[].algbw_GBps' bench incast --sizes 1M,4M,16M -n 6)"
