#!/usr/bin/env bash
# Checks formatting, clang-tidy's findings and the shell scripts. Configure the default and simgrid
# presets first, with -DCOMMGAUGE_BENCHMARKS=ON. Arguments limit clang-tidy to those source files.
set -euo pipefail
cd "$(dirname "$0")/.."

sources() { git ls-files --cached --others --exclude-standard "$@"; }

sources '*.cpp' '*.hpp' '*.cu' | xargs clang-format --dry-run --Werror
sources '*.sh' '*.sbatch' '*.bash' .ci/run | xargs shellcheck --external-sources

# The product's files take the default build's flags; one that it leaves out borrows a neighbour's.
# Other files take those of the first build that compiles them.
flags_for() {
  [[ $1 != src/* ]] || { echo build && return; }
  grep -l "/$1\"" build{,-simgrid}/compile_commands.json | head -n 1 | cut -d/ -f1 || true
}
for file in $(sources "${@:-*.cpp}"); do
  folder=$(flags_for "$file")
  if [[ $folder ]]; then echo "-p $folder $file"; else echo "not built here: $file" >&2; fi
done | xargs -L 1 -P "$(nproc)" clang-tidy-22 --quiet 2>&1 |
  { grep -v ' generated\.$' || true; }
