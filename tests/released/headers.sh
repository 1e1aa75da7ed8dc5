#!/usr/bin/env bash
# Checks that each header of release 0.1.0 compiles alone, and still brings the headers that it did.
#
#   tests/released/headers.sh COMPILER -IINCLUDE_FOLDER [FLAGS...]
set -euo pipefail
compiler=("$@" -std=c++20 -x c++)

includes() { printf '#include <commgauge/%s.hpp>\n' "$@"; }

# brings HEADER OTHERS...
brings() {
  local found other
  found=$(includes "$1" | "${compiler[@]}" -nostdinc -M -MG -)
  for other in "${@:2}"; do
    [[ $found == *"/commgauge/$other.hpp"* ]] || { echo "$1.hpp lacks $other.hpp" >&2 && exit 1; }
  done
}

brings operation names
brings record data_type label operation units
brings results record
brings comparison results statistics
brings diagnosis results topology
brings prediction results
brings workload operation units
brings training prediction workload
brings formats results topology workload
brings mailbox/message mailbox/codec
brings mailbox mailbox/message

# A header that follows only what it includes anyway is as good as alone, which saves half of
# the compilations. api.cpp and mailbox_api.cpp start with the headers that are missing here.
pids=()
for chain in "statistics comparison" "topology diagnosis" "units workload formats" \
  "names operation" data_type error text; do
  read -ra headers <<<"$chain"
  includes "${headers[@]}" | "${compiler[@]}" -fsyntax-only - &
  pids+=($!)
done
status=0
for pid in "${pids[@]}"; do wait "$pid" || status=1; done
exit "$status"
