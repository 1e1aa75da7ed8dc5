# shellcheck shell=bash
# Shared by the benchmark scripts. Launches differ far more than the programs do, so two programs
# are run in turns, and compared by the median of the ratios.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
build=${BUILD:-$root/build}
runs=${RUNS:-21}
read -ra mpiexec <<<"${MPIEXEC:-$(sed -n 's/^COMMGAUGE_MPIEXEC:[A-Z]*=//p' "$build/CMakeCache.txt")}"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

# ours RANKS ARGUMENTS...: prints "bytes microseconds" for each row.
ours() {
  "${mpiexec[@]}" -n "$1" "$build/commgauge" bench "${@:2}" --quiet --format csv 2>/dev/null |
    awk -F, 'NR > 1 { print $9, $10 }'
}

median() { sort -g | awk '{ v[NR] = $1 } END { printf "%.4g", (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'; }

# compare TITLE OURS THEIRS: each is a command that prints "bytes microseconds" rows.
compare() {
  local run rows='' mine theirs bytes
  for ((run = 0; run < runs; run++)); do
    if ((run % 2)); then mine=$($2) theirs=$($3); else theirs=$($3) mine=$($2); fi
    rows+=$(awk 'NR == FNR { t[$1] = $2; next } $1 in t { print $1, $2, t[$1], $2 / t[$1] }' \
      <(echo "$theirs") <(echo "$mine"))$'\n'
  done
  echo "$1, $runs runs each"
  awk 'NF { print $1 }' <<<"$rows" | sort -nu | while read -r bytes; do
    column() { awk -v bytes="$bytes" -v i="$1" '$1 == bytes { print $i }' <<<"$rows" | median; }
    printf '%12s bytes: ours %9s us, theirs %9s us, median ratio %s\n' \
      "$bytes" "$(column 2)" "$(column 3)" "$(column 4)"
  done
}
