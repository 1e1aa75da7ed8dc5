#!/bin/bash
# Drains the nodes that a verdict blames, with the finding as the reason. The arguments go to commgauge:
#
#   drain.sh diagnose tonight.json
#   drain.sh inspect --gpus 8
#
# It exits 0 if there was nothing to drain, 1 if it drained, and 3 if it refused to.
set -euo pipefail
# shellcheck source=examples/slurm/settings.sh
source "$(dirname "$0")/settings.sh"

refuse() { echo "drain.sh: nothing was drained, since $*" >&2 && exit 3; }

verdict=0
printed=$("$COMMGAUGE" "$@" --format scontrol) || verdict=$?
((verdict != 0)) || exit 0
((verdict == 1)) || refuse "there is no verdict"
grep '^#' <<<"$printed" >&2 || true
commands=$(grep '^scontrol ' <<<"$printed") || refuse "no single node is beyond doubt at fault"

all=$(sinfo --all --noheader --Node --format %N | sort -u | wc -l)
out=$({
  sinfo --all --noheader --Node --states drain,down --format %N
  cut -d ' ' -f 3 <<<"$commands" | cut -d = -f 2
} | sort -u | wc -l)
((100 * out <= MOST_DRAINED_PERCENT * all)) ||
  refuse "$out of $all nodes would be out of service, over $MOST_DRAINED_PERCENT%"

bash -x <<<"$commands" || refuse "scontrol failed"
exit 1
