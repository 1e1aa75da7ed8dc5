#!/usr/bin/env bash
# Uses commgauge as others would, outside the checkout. Build first. Arguments choose the ways:
#
#   deb, rpm, tarball   CPack's packages of build/. deb needs root, and rpm needs rpmbuild
#   git                 FetchContent
#   conda               scripts/check.sh on a host that has no apt, compiler, CMake or MPI
#   recipe              the conda package that packaging/conda/ makes
#   oldest              the compiler and libraries of packaging/oldest.yml, with CMake 3.22
#
# The last three need micromamba, and each compiles everything again.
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

from_rpm() {
  cpack -G RPM --config "$root/build/CPackConfig.cmake" -B "$work"
  rpm --query --package --requires commgauge-*.rpm | xargs | grep 'libfmt.* openmpi'
  if rpm --query --package --list commgauge-*.rpm | grep -v commgauge; then return 1; fi
  mkdir from-rpm && rpm2archive - <commgauge-*.rpm | tar -xz -C from-rpm
  use_prefix "$work/from-rpm/usr"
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

use_environment() { mpiexec=$1/bin/mpiexec PATH=$1/bin:$PATH use_prefix "$1"; }

from_conda() {
  mkdir checkout bare
  git -C "$root" ls-files -z | tar -c -C "$root" --null -T - | tar -x -C checkout
  find /usr/bin -mindepth 1 -regextype egrep \
    ! -regex '.*/(apt|dpkg|sudo|mpi|orte|cmake|ctest|ninja|.*(cc|\+\+)).*' -exec ln -st bare {} +
  ln -s "$(command -v micromamba)" bare
  PATH=$work/bare checkout/scripts/check.sh --np 2 --budget 1 --quiet --out first.json
  local prefix=$work/checkout/build-packages
  "$prefix/bin/cmake" --install checkout/build --prefix "$prefix" >/dev/null
  use_environment "$prefix"
}

from_recipe() {
  micromamba create -y -q -p "$work/builder" -c conda-forge rattler-build >/dev/null
  builder/bin/rattler-build build --recipe "$root/packaging/conda" -c conda-forge --output-dir channel
  micromamba create -y -q -p "$work/packaged" -c "$work/channel" -c conda-forge commgauge >/dev/null
  check_with packaged/bin/commgauge
}

from_oldest() {
  # CMake 3.22 needs newer libraries than these, so it has an environment of its own.
  micromamba create -y -q -p "$work/cmake" -c conda-forge cmake=3.22 >/dev/null
  micromamba create -y -q -p "$work/oldest" -f "$root/packaging/oldest.yml" >/dev/null
  micromamba run -p "$work/oldest" cmake/bin/cmake -S "$root" -B old -G Ninja "$unoptimised" \
    -DCMAKE_CXX_FLAGS=-O0 -DCMAKE_PREFIX_PATH="$work/oldest"
  micromamba run -p "$work/oldest" cmake/bin/cmake --build old -- --quiet
  check_with old/commgauge
}

(($# > 0)) || set -- deb rpm tarball git conda recipe oldest
for way; do
  echo "== $way"
  "from_$way"
done
