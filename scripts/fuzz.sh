#!/usr/bin/env bash
# Fuzzes the readers with libFuzzer, under the address and undefined-behaviour sanitizers.
#
#   scripts/fuzz.sh [SECONDS [FOLDER_OF_MORE_SAMPLES...]]
set -euo pipefail
cd "$(dirname "$0")/.."

compiler=${CXX:-clang++}
flags=(-O1 -g1 '-fsanitize=address,undefined' -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
cmake -B build-fuzz -G Ninja -DCOMMGAUGE_MPI=OFF -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_CXX_COMPILER="$compiler" -DCMAKE_CXX_FLAGS="${flags[*]} -fsanitize=fuzzer-no-link"
cmake --build build-fuzz --target commgauge_formats commgauge_report
"$compiler" -std=c++20 "${flags[@]}" -fsanitize=fuzzer -Iinclude -Isrc tests/fuzz/inputs.cpp \
  build-fuzz/src/libcommgauge_{report,formats,analysis,results}.a -lfmt -o build-fuzz/inputs
mkdir -p build-fuzz/corpus
build-fuzz/inputs -max_total_time="${1:-60}" -max_len=4096 -timeout=5 -artifact_prefix=build-fuzz/ \
  build-fuzz/corpus tests/samples examples "${@:2}"
