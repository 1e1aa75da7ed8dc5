#!/bin/bash
# Drains the nodes that a verdict blames, with the finding as the reason. The arguments go to commgauge:
#
#   drain.sh diagnose tonight.json
#   drain.sh inspect --gpus 8
#
# It exits 0 if there was nothing to drain, 1 if the nodes are out of service, and 3 if it refused to.
set -euo pipefail
# shellcheck source=examples/slurm/common.sh
source "$(dirname "$0")/common.sh"

refuse() { complain "nothing was drained, since $*" && exit 3; }
list_nodes() { sinfo --all --noheader --Node "$@" --format %N | sort -u; }
count() { grep -c . <<<"$1" || true; }

# Sets `wanted` to the blamed nodes that are still in service. Any other keeps its reason.
require_room() {
  local all out
  if ! { all=$(list_nodes) && out=$(list_nodes --states drain,down,fail); }; then
    refuse "sinfo failed"
  fi
  ! unknown=$(grep -vxFf <(echo "$all") <<<"$blamed") || refuse "Slurm has no node called ${unknown%%$'\n'*}"
  wanted=$(grep -vxFf <(echo "$out") <<<"$blamed") || exit 1
  all=$(count "$all") out=$(count "$(printf '%s\n' "$out" "$wanted" | sort -u)")
  ((100 * out <= MOST_DRAINED_PERCENT * all)) ||
    refuse "$out of $all nodes would be out of service, over $MOST_DRAINED_PERCENT%"
}

# Slurm starts the health check on all nodes at once, and they must count and drain one at a time.
# The lock is a reservation: Slurm gives out each name once, and ends it if its holder dies. A file
# would need a shared disk, which is the first thing that a node with a dead link loses.
lock=commgauge-drain
take_lock() {
  local why
  exec {own_file}<"$0"
  flock --timeout 30 "$own_file" 2>/dev/null || true # those on one node need not ask Slurm in turns
  until why=$(scontrol create reservation ReservationName=$lock StartTime=now Duration=2 \
    Users="$(id -un)" Nodes="${wanted%%$'\n'*}" Flags=OVERLAP,IGNORE_JOBS 2>&1); do
    ((SECONDS - started < 30)) || refuse "the reservation $lock could not be made: $why"
    sleep "0.$((RANDOM % 9 + 1))"
    require_room
  done
  locked=$SECONDS
  trap '((SECONDS - locked > 100)) || scontrol delete ReservationName=$lock' EXIT
}

has_commands sinfo scontrol "$COMMGAUGE" || exit 3
verdict=0
printed=$("$COMMGAUGE" "$@" --format scontrol) || verdict=$?
((verdict != 0)) || exit 0
((verdict == 1)) || refuse "there is no verdict"
grep '^#' <<<"$printed" >&2 || true
commands=$(grep '^scontrol ' <<<"$printed") || refuse "no single node is beyond doubt at fault"
blamed=$(cut -d ' ' -f 3 <<<"$commands" | cut -d = -f 2)

started=$SECONDS
require_room
take_lock
require_room
for node in $wanted; do
  ((SECONDS - locked < 60)) || { complain "Slurm answers too slowly to drain $node safely" && exit 3; }
  grep -F "scontrol update NodeName=$node " <<<"$commands" | bash -x ||
    { complain "scontrol could not drain $node" && exit 3; }
done
exit 1
