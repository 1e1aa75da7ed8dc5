#!/usr/bin/env bash
# An all-reduce of 16 MiB on the testbed's two switches, whose links and uplink are capped at
# 400 Mbit/s: on the first hosts by name, which alternate between the switches, and on those that
# `place` picks. It needs root, Open MPI and jq.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
commgauge=${BUILD:-$root/build}/commgauge
testbed=$root/tests/rigs/testbed.sh
export TESTBED_NAME=bench$$
work=$(mktemp -d)
trap '"$testbed" down; rm -rf "$work"' EXIT
"$testbed" up 8 2
"$testbed" shape tx all 400
"$testbed" shape uplink 400

# The testbed's names follow its switches, so `place` sees h0, h4, h1, h5... as n0, n1, n2, n3...
hosts=(h0 h4 h1 h5 h2 h6 h3 h7)
for i in "${!hosts[@]}"; do
  printf 's/\\b%s\\b/n%s/g\n' "${hosts[i]}" "$i" >>"$work/rename"
  printf 's/^n%s$/%s/\n' "$i" "${hosts[i]}" >>"$work/back"
done
"$testbed" run "$commgauge" links --quiet --format csv | sed -E -f "$work/rename" >"$work/links.csv"

time_on() {
  "$testbed" run --hostfile "$1" --map-by seq -n "$(wc -l <"$1")" "$commgauge" bench allreduce \
    --sizes 16M -n 3 -w 1 --quiet --format json | jq '.records[0].time_us / 1000 | round'
}

for count in 4 8; do
  printf '%s\n' "${hosts[@]:0:count}" >"$work/first"
  "$commgauge" place "$work/links.csv" --nodes "$count" | sed -f "$work/back" >"$work/placed"
  for _ in 1 2 3; do
    echo "$count hosts: $(time_on "$work/first") ms on the first, $(time_on "$work/placed") ms placed"
  done
done
