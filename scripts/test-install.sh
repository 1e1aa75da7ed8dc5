#!/usr/bin/env bash
# Uses commgauge as others would, outside the checkout: from the .deb (which needs root), from the
# tarball, through FetchContent, and from environment.yml. Build first. Arguments choose among these.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=^tcp,openib,ofi,uct
export OMPI_MCA_plm_rsh_agent=false
mpiexec=$(sed -n 's/^COMMGAUGE_MPIEXEC:[A-Z]*=//p' "$root/build/CMakeCache.txt")
unoptimised=-DCMAKE_BUILD_TYPE=None

check_with() {
  "$1" check --np 2 --budget 1 --quiet --out check.json
  grep -q 'PASS: ' check.html
  rm check.json check.html
}

build_in() {
  cmake -S "$1" -B "$1/made" -G Ninja "${@:2}" >/dev/null
  cmake --build "$1/made" | tail -n 1
}

search_with() { "$mpiexec" -n 2 "$1" 20000 | grep '0 differ'; }

use_prefix() {
  check_with "$1/bin/commgauge"
  rm -rf examples && cp -r "$1/share/doc/commgauge/examples" .
  build_in examples/bfs -DCMAKE_PREFIX_PATH="$1"
  search_with examples/bfs/made/bfs
  build_in examples/verdict -DCMAKE_PREFIX_PATH="$1"
  examples/verdict/made/verdict examples/faulty.json | grep 'h2 is slow to send'
  grep -qF '.B \-\-healthy\-hosts' "$1/share/man/man1/commgauge.1"
  bash -c 'source "$0/share/bash-completion/completions/commgauge"
    COMP_WORDS=(commgauge step --gpus-) COMP_CWORD=2 && _commgauge "$0/bin/commgauge"
    [[ ${COMPREPLY[*]} == --gpus-per-server ]]' "$1"
}

from_deb() {
  cpack -G DEB --config "$root/build/CPackConfig.cmake" -B "$work"
  dpkg-deb --field commgauge_*.deb Depends | grep 'openmpi-bin.*libopenmpi'
  trap 'dpkg --remove commgauge; rm -rf "$work"' EXIT
  dpkg --force-unsafe-io --path-include='/usr/share/*' --install commgauge_*.deb
  use_prefix /usr
  dpkg --remove commgauge
  trap 'rm -rf "$work"' EXIT
}

from_tarball() {
  cpack -G TGZ --config "$root/build/CPackConfig.cmake" -B "$work"
  mkdir unpacked && tar -xf commgauge-*.tar.gz -C unpacked --strip-components 1
  use_prefix "$work/unpacked"
}

from_git() {
  mkdir user && cp "$root/examples/bfs/bfs.cpp" user
  cat >user/CMakeLists.txt <<CMAKE
cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES CXX)
include(FetchContent)
FetchContent_Declare(commgauge GIT_REPOSITORY file://$root GIT_TAG $(git -C "$root" rev-parse HEAD))
FetchContent_MakeAvailable(commgauge)
add_executable(bfs bfs.cpp)
target_link_libraries(bfs PRIVATE commgauge::mailbox)
CMAKE
  # The rest compiles as it does at the top level, unless a path takes that for granted.
  if git -C "$root" grep -E 'CMAKE_(SOURCE|BINARY)_DIR' -- '*CMakeLists.txt' cmake; then return 1; fi
  cmake -S user -B user/made -G Ninja "$unoptimised" >/dev/null
  cmake --build user/made --target bfs | tail -n 1
  search_with user/made/bfs
}

from_conda() {
  micromamba create -y -q -p "$work/env" -f "$root/environment.yml" >/dev/null
  micromamba run -p "$work/env" cmake -S "$root" -B conda -G Ninja "$unoptimised"
  micromamba run -p "$work/env" cmake --build conda -- --quiet
  micromamba run -p "$work/env" cmake --install conda --prefix "$work/env" >/dev/null
  mpiexec=$work/env/bin/mpiexec PATH=$work/env/bin:$PATH use_prefix "$work/env"
}

(($# > 0)) || set -- deb tarball git conda
for way; do
  echo "== $way"
  "from_$way"
done
