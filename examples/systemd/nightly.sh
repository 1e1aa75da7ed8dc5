#!/bin/bash
# Checks the cluster, and brings the list of healthy hosts, the history and the metrics up to date.
# commgauge-nightly.timer starts it each night; that file says how to install it. It drains nothing.
#
# It exits as check does: 0 for PASS, 1 for FAIL, 3 for UNKNOWN, and 2 if the check could not run.
set -u
complain() { echo "${0##*/}: $*" >&2; }

settings=${COMMGAUGE_SETTINGS:-$(dirname "$0")/settings.sh}
CHECK_FLAGS=() HISTORY_FLAGS=() LONGEST_CHECK=15m
# shellcheck source=examples/systemd/settings.sh
source "$settings" || exit 2

# set_metrics NAME COMMAND TEXT: the collector must never see half a file, and an earlier verdict
# never stands in for one that is missing.
set_metrics() {
  [[ -d $METRICS ]] || return 0
  local file=$METRICS/commgauge-$1.prom
  local unknown="# HELP commgauge_verdict 1 for the verdict that was given.
# TYPE commgauge_verdict gauge
commgauge_verdict{command=\"$2\",verdict=\"unknown\"} 1"
  { echo "${3:-$unknown}" >"$file.$$" && mv "$file.$$" "$file"; } || complain "cannot write $file"
}

give_up() {
  complain "$*"
  rm -f "$RESULTS/healthy-hosts"
  set_metrics nightly diagnose ""
  exit 2
}

mkdir -p "$RESULTS/nights" || give_up "cannot make $RESULTS/nights; set RESULTS in $settings"
result=$RESULTS/nights/$(date -u +%Y%m%d-%H%M%S)-$$.json
timeout --kill-after 30 "$LONGEST_CHECK" "${LAUNCHER[@]}" "$COMMGAUGE" check --out "$result" "${CHECK_FLAGS[@]}"
[[ -s $result ]] ||
  give_up "the check left no $result. Try LAUNCHER of $settings by hand, with this host first in its list of hosts."

# The launcher's exit code may be its own, so the verdict comes from the file.
metrics=$("$COMMGAUGE" diagnose "$result" --healthy-hosts "$RESULTS/healthy-hosts" --format prometheus)
outcome=$?
[[ $outcome == [013] ]] || give_up "$result cannot be read"
set_metrics nightly diagnose "$metrics"

metrics=$("$COMMGAUGE" history "$RESULTS/nights" "${HISTORY_FLAGS[@]}" --report "$RESULTS/history.html" --format prometheus)
set_metrics history history "$metrics"
exit $outcome
