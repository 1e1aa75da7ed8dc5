#!/usr/bin/env bash
# Checks the syntax of each file of src/ by itself, so that none leans on another of its unit.
# Configure the default preset first. The standard library is parsed once, which saves half
# of the time but hides a missing include of it.
set -euo pipefail
cd -P "$(dirname "$0")/.."

of_src='.[] | select(.file | test("/src/.*xx$|/src/.*pp$"))'
units=$(jq -r "$of_src | .file" build/compile_commands.json)
mapfile -t flags < <(jq -r "$of_src | .command" build/compile_commands.json |
  grep -oE -- '-(D|I|isystem )[^ ]+' | sed 's/\\"/"/g; s/isystem /isystem/' | sort -u)
compile=(clang++-22 -std=c++20 -w "${flags[@]}")

printf '#include <%s>\n' bits/stdc++.h fmt/format.h fmt/ranges.h |
  "${compile[@]}" -x c++-header -fpch-instantiate-templates - -o build/standard.pch

while read -r unit; do
  if [[ $unit == */Unity/* ]]; then sed -n 's/^#include "\(.*\)"$/\1/p' "$unit"; else echo "$unit"; fi
done <<<"$units" |
  xargs -d '\n' -n 8 -P "$(nproc)" "${compile[@]}" -include-pch build/standard.pch -fsyntax-only
