#!/usr/bin/env bash
# Eight hosts whose links are capped at 400 Mbit/s: the accuracy and duration of `links`, and how
# many of RUNS (20) runs of `check` pass. LAUNCH=torchrun takes that in place of mpirun. It needs root
# and jq.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
commgauge=$(realpath "${BUILD:-$root/build}")/commgauge
testbed=$root/tests/rigs/testbed.sh
export TESTBED_NAME=bench$$
work=$(mktemp -d)
trap '"$testbed" down; rm -rf "$work"' EXIT
cd "$work"
"$testbed" up 8
"$testbed" shape tx all 400

for _ in 1 2 3; do
  start=$(date +%s%N)
  # With an MTU of 9000, TCP carries 99.3% of the cap.
  "$testbed" "${LAUNCH:-run}" "$commgauge" links --quiet --format json 2>/dev/null | jq -r '
    [.records[] | select(.op == "bandwidth") | .algbw_GBps / (0.05 * 0.993) * 1000 | round / 10] | sort |
    "links: \(.[0])% to \(.[-1])% of the payload rate, median \(.[length / 2])%"'
  echo "  in $((($(date +%s%N) - start) / 1000000)) ms"
done

passed=0
for ((run = 0; run < ${RUNS:-20}; run++)); do
  if "$testbed" "${LAUNCH:-run}" "$commgauge" check --quiet --out "$work/check.json" "$@" >"$work/summary" 2>&1; then
    ((++passed))
  else
    cat "$work/summary"
  fi
done
echo "check: $passed of ${RUNS:-20} runs passed"
