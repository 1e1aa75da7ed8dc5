#!/usr/bin/env bash
# Holds the includes to the table in docs/architecture.md, which it reads. An include may not point up
# that table, close a cycle between folders, or lead from measure/ to analysis/ or report/. Only the
# folders called mpi, and the mailbox, may use MPI, and only those called gloo may use Gloo. Commands
# write files only through OutputFile. The analysis builds no sentence, but for an error that it throws.
# No two types of one namespace share a name: the linker would give both the same destructor.
#
#   scripts/check-layers.sh [CHECKOUT]
set -euo pipefail
cd "${1:-$(dirname "$0")/..}"
status=0

mapfile -t files < <(find src include -name '*.[ch]pp' -o -name '*.cu' | sort)
edges=$(awk '
  # A public header counts as part of the folder that implements it.
  function folder_of(path) {
    sub(/^(src|include)\//, "", path)
    if (path ~ /^commgauge\/mailbox/) return "mailbox/"
    if (path in owner) return owner[path]
    if (path ~ /^commgauge\//) return "results/"
    sub(/[^\/]*$/, "", path)
    return path
  }
  function layer_of(folder) {
    while (folder != "" && !(folder in row)) sub(/[^\/]*\/$/, "", folder)
    return folder
  }
  function complain(what) { print FILENAME ":" FNR ": " what >"/dev/stderr"; failed = 1 }
  BEGIN {
    owner["commgauge/formats.hpp"] = "formats/"
    owner["commgauge/diagnosis.hpp"] = "analysis/diagnose/"
    owner["commgauge/comparison.hpp"] = "words/comparison/"
    owner["commgauge/prediction.hpp"] = "analysis/cost/"
    owner["commgauge/training.hpp"] = "analysis/step/"
  }
  FILENAME ~ /\.md$/ {
    if (split($0, cells, "|") < 3) next
    for (count = split(cells[2], names, "`"); count > 0; --count) if (names[count] ~ /\/$/) row[names[count]] = FNR
    next
  }
  FNR == 1 {
    folder = folder_of(FILENAME); layer = layer_of(folder)
    if (layer == "") complain(folder " is not in the table of docs/architecture.md")
  }
  /^[^"\/]*(MPI_[A-Z]|mpi::)|^#include (<mpi\.h>|"mpi\/)/ && folder !~ /(^|\/)(mpi|mailbox)\// {
    complain("this uses MPI; go through Control or a back end")
  }
  /save_text\(|save_result_file\(/ && FILENAME ~ /^src\// && FILENAME !~ /\/(files|output_file)\.cpp$/ {
    complain("this writes a file; go through OutputFile")
  }
  FILENAME ~ /^src\/analysis\// {
    code = $0
    sub(/(^|[ \t])\/\/.*/, "", code)
    if (code ~ /(^|[^a-z_])(throw|static_assert)[ (]/) in_error = 1
    has_words = code ~ /(^|[^a-z_])(list_some|count_of|printable|format_[a-z]+|title_of|fmt::join)\(/
    for (count = split(code, parts, "\"") - 1; count > 0; count -= 2) if (parts[count] ~ /[A-Za-z}][,.:;]? | [A-Za-z{(]/) has_words = 1
    if (has_words && !in_error) complain("this builds a sentence; return a fact, and word it in words/")
    if (code ~ /;$/) in_error = 0
  }
  FNR == 1 { depth = 0 }
  /^namespace .*\{$/ { ++depth; scope[depth] = scope[depth - 1] "::" ($2 == "{" ? FILENAME : $2) }
  /^}  \/\/ namespace/ { --depth }
  /^(struct|class) [A-Za-z]+ (final )?[{:]/ {
    type = scope[depth] "::" $2
    if (type in defined && defined[type] != FILENAME) complain($2 " is also defined in " defined[type])
    defined[type] = FILENAME
  }
  /^#include <gloo\// && folder !~ /\/gloo\// { complain("this uses Gloo; go through Control or a back end") }
  /^#include ("|<commgauge\/)/ && layer != "" {
    header = substr($2, 2, length($2) - 2)
    if (header !~ /^[a-z]+\//) complain("name " header " by its path below src/")
    target = folder_of(header); target_layer = layer_of(target)
    if (target_layer == "") next
    if (row[target_layer] < row[layer]) complain(header " lies above " layer)
    else if (layer ~ /^measure\// && target ~ /^(analysis|report)\//) complain("measure/ may not include " header)
    if (target_layer != layer) print layer "...", target_layer "..."
    if (header !~ /^commgauge\//) print folder, target
  }
  END { exit failed }' docs/architecture.md "${files[@]}") || status=1

sort -u <<<"$edges" | tsort >/dev/null || { echo "These folders include each other." >&2 && status=1; }
exit $status
