#!/usr/bin/env bash
# Installs what is missing, builds, and runs `commgauge check` on this host with these arguments.
set -euo pipefail
# shellcheck source=scripts/set-up.sh
source "$(dirname "$0")/set-up.sh"

# shellcheck disable=SC2119
install_for_building
build -DCOMMGAUGE_TESTS=OFF
exec "$root/build/commgauge" check "$@"
