#!/usr/bin/env bash
# Checks the layers, formatting, the shell and Python scripts, and clang-tidy's findings. Configure
# the default and simgrid presets with -DCOMMGAUGE_BENCHMARKS=ON first, and the gloo one.
#
#   scripts/lint.sh [SOURCE_FILE...]    limits clang-tidy to the units that hold these files
set -euo pipefail
cd -P "$(dirname "$0")/.."

sources() { git ls-files --cached --others --exclude-standard "$@"; }

scripts/check-layers.sh
sources '*.cpp' '*.hpp' '*.cu' | xargs clang-format --dry-run --Werror
sources '*.sh' '*.sbatch' '*.bash' .ci/run | xargs shellcheck --external-sources
sources '*.py' | xargs flake8 --max-line-length 100
sources '*.py' | xargs mypy --strict --no-site-packages --ignore-missing-imports --cache-dir /dev/null

# clang-tidy reads the units that the compiler reads. A file takes the first build that has it.
declare -A unit_of
for folder in build-gloo build-simgrid build; do
  units=$(sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' "$folder/compile_commands.json")
  while read -r unit; do
    members=$unit
    [[ $unit != */Unity/* ]] || members=$(sed -n 's/^#include "\(.*\)"$/\1/p' "$unit")
    while read -r file; do unit_of[${file#"$PWD/"}]="-p $folder ${unit#"$PWD/"}"; done <<<"$members"
  done <<<"$units"
done

files=$(sources --error-unmatch "${@:-*.cpp}")
for file in $files; do
  echo "${unit_of[$file]:?no build compiles $file}"
done | sort -u | xargs -L 1 -P "$(nproc)" clang-tidy-22 --quiet 2>&1 |
  { grep -v ' generated\.$' || true; }
