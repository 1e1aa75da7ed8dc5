#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Arguments go to ctest.
set -euo pipefail
# shellcheck source=scripts/set-up.sh
source "$(dirname "$0")/set-up.sh"

set_up_and_build -DCOMMGAUGE_TESTS=ON libgtest-dev libgmock-dev iproute2 nftables procps python3-jsonschema
cd "$root"
exec ctest --preset default "$@"
