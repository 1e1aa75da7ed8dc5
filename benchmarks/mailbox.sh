#!/usr/bin/env bash
# Compares the mailbox with a bare loop that knows only its one workload, on two local ranks.
set -euo pipefail
# shellcheck source=benchmarks/compare.sh
source "$(dirname "$0")/compare.sh"

on_two_ranks() { "${mpiexec[@]}" -n 2 "$build/benchmarks/$1"; }
compare "the mailbox against a bare loop" "on_two_ranks mailbox_messages" "on_two_ranks bare_messages"
