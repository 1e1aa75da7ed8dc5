#!/usr/bin/env bash
# Soaks a testbed in which one host fails for 1 s in every 10, and counts the right verdicts.
#
#   benchmarks/soak.sh tx|rx|down|none [FLAGS OF CHECK]
#
# With tx or rx, the host's rate in that direction falls to DIP_MBIT (20) of 400 Mbit/s. With down,
# its switch port goes down. HOSTS (8), RUNS (20), SOAK (30s), and LAUNCH (run, or pods for Gloo).
set -euo pipefail
# shellcheck source=benchmarks/compare.sh
source "$(dirname "$0")/compare.sh"

fault=${1:?give tx, rx, down or none}
hosts=${HOSTS:-8}
runs=${RUNS:-20}
rig=$root/tests/rigs/testbed.sh
export TESTBED_NAME=soak$$ TESTBED_TIMEOUT=${TESTBED_TIMEOUT:-300}
work=${KEEP:-$(mktemp -d)}
trap '"$rig" down; [[ ${KEEP:-} ]] || rm -rf "$work"' EXIT
cd "$work"

"$rig" up "$hosts"
"$rig" shape tx all 400
right=0
for ((run = 0; run < runs; run++)); do
  host=$((RANDOM % hosts)) wanted=
  if [[ $fault != none ]]; then
    wanted=h$host
    "$rig" flap "$fault" $host 1 10 "${DIP_MBIT:-20}"
  fi
  "$rig" "${LAUNCH:-run}" "$build/commgauge" check --soak "${SOAK:-30s}" --budget 4 --quiet \
    --out "$work/$run.json" "${@:2}" &>"$run.log" || true
  "$rig" flap off
  "$build/commgauge" diagnose "$run.json" --format json >verdict.json || true
  found=$(jq -r '[.findings[].hosts[]] | unique | join(",")' verdict.json)
  verdict=$(jq -r .verdict verdict.json)
  echo "run $run: planted ${wanted:-nothing}; $verdict ${found}"
  [[ $found != "$wanted" || $verdict == unknown ]] || ((++right))
done
echo "$right of $runs right"
