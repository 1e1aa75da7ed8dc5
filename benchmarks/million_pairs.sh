#!/usr/bin/env bash
# Time and memory to read and diagnose 1,024 hosts: latency and bandwidth of a million pairs, on 32
# switches, with a slow host and a slow pair. It needs GNU time.
set -euo pipefail
commgauge=${BUILD:-$(dirname "$0")/../build}/commgauge
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

awk 'BEGIN {
  srand(1)
  print "op,src,dst,bytes,time_us"
  for (s = 0; s < 1024; s++) for (d = 0; d < 1024; d++) if (s != d) {
    far = int(s / 32) != int(d / 32)
    slow = (s == 700 ? 1.3 : 1) * (s == 5 && d == 900 ? 2 : 1)
    pair = sprintf("compute-node-%04d,compute-node-%04d", s, d)
    printf "latency,%s,8,%.6g\n", pair, (far ? 2.2 : 1.3) * (0.97 + 0.06 * rand())
    printf "bandwidth,%s,1048576,%.6g\n", pair, (far ? 44 : 22) * slow * (0.97 + 0.06 * rand())
  }
}' >"$work/pairs.csv"
"$commgauge" show "$work/pairs.csv" --out "$work/pairs.json" >/dev/null

for file in pairs.csv pairs.json; do
  size=$(($(stat -c %s "$work/$file") / 1000000))
  env time -q -f "$file, $size MB: %e s, %M KiB" "$commgauge" diagnose "$work/$file" | grep '^ [0-9]' || true
done
