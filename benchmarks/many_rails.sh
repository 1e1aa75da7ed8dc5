#!/usr/bin/env bash
# Time and memory to read and diagnose 1,024 hosts of 8 rails, on leaves of 32 with collisions, a
# slow NIC and a slow leaf. Each host has met a tenth of PEERS, and then PEERS. It needs GNU time.
# usage: many_rails.sh [PEERS]
set -euo pipefail
commgauge=${BUILD:-$(dirname "$0")/../build}/commgauge
most=${1:-64}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for peers in $((most / 10)) "$most"; do
  awk -v peers="$peers" 'BEGIN {
    srand(1)
    print "op,src,dst,bytes,time_us"
    for (h = 0; h < 1024; h++) at[h] = h
    for (h = 1023; h > 0; h--) { o = int(rand() * (h + 1)); t = at[h]; at[h] = at[o]; at[o] = t }
    for (round = 0; round < peers; round++) for (i = 0; i < 1024; i++) {
      j = i == 1023 ? round : i == round ? 1023 : (2 * round - i + 1023) % 1023
      s = at[i]; d = at[j]; far = int(s / 32) != int(d / 32)
      for (r = 0; r < 8; r++) {
        time = (far ? 28 : 22) * (0.97 + 0.06 * rand()) * (far && rand() < 0.04 ? 1.5 + rand() / 2 : 1)
        if (r == 3 && (s == 700 || d == 700)) time *= 1.5
        if (r == 5 && (int(s / 32) == 9 || int(d / 32) == 9)) time *= 1.7
        printf "bandwidth,gpu%04d:%d,gpu%04d:%d,1048576,%.6g\n", s, r, d, r, time
      }
    }
  }' >"$work/pairs.csv"
  for command in diagnose "place --nodes 512"; do
    read -ra words <<<"$command"
    env time -q -f "$command, $peers peers, $((peers * 8192)) pairs: %e s, %M KiB" \
      "$commgauge" "${words[@]}" "$work/pairs.csv" | grep -E '^( [0-9]|FAIL|UNKNOWN|PASS)' || true
  done
done
