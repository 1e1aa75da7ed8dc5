#!/usr/bin/env bash
# Checks formatting, clang-tidy's findings and the shell scripts. Configure the default and simgrid
# presets first, with -DCOMMGAUGE_BENCHMARKS=ON.
set -euo pipefail
cd "$(dirname "$0")/.."

sources() { git ls-files --cached --others --exclude-standard "$@"; }

sources '*.cpp' '*.hpp' '*.cu' | xargs clang-format --dry-run --Werror
sources '*.sh' '*.sbatch' .ci/run | xargs shellcheck --external-sources

# Each file is checked with the flags of the first build that compiles it.
for file in $(sources '*.cpp'); do
  commands=$(grep -l "/$file\"" build{,-simgrid}/compile_commands.json | head -n 1 || true)
  if [[ $commands ]]; then echo "-p ${commands%/*} $file"; else echo "not built here: $file" >&2; fi
done | xargs -L 1 -P "$(nproc)" clang-tidy --quiet --extra-arg=-Wno-unknown-warning-option 2>&1 |
  { grep -v ' generated\.$' || true; }
