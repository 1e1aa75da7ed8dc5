#!/usr/bin/env bash
# Installs what is missing, builds, and runs `commgauge check` on this host with these arguments.
set -euo pipefail
# shellcheck source=scripts/set-up.sh
source "$(dirname "$0")/set-up.sh"

set_up_and_build -DCOMMGAUGE_TESTS=OFF
exec "$root/build/commgauge" check "$@"
