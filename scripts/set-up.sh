# shellcheck shell=bash
# Shared by the scripts that users run: installs what is missing, and builds into build/.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")

# On Debian and Ubuntu. Elsewhere it does nothing, and CMake names the libraries that are missing.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2 || true # one broken source need not stop the install
  if ! "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
    --no-install-recommends "${missing[@]}" >&2; then
    echo "Ask an administrator to run: apt-get install ${missing[*]}" >&2
    return 2
  fi
}

# install_for_building [MORE_PACKAGES]
# shellcheck disable=SC2120
install_for_building() {
  local mpi=(openmpi-bin libopenmpi-dev)
  ! command -v mpicc >/dev/null || mpi=() # the site's own MPI is the one to test
  install_packages g++ cmake ninja-build libcli11-dev libfmt-dev nlohmann-json3-dev libboost-dev \
    libhwloc-dev libyaml-dev libarchive-dev zlib1g-dev libssl-dev "${mpi[@]}" "$@"
  # Older releases lack it, and CMake then says what is left out.
  ! apt-cache show libgloo-dev &>/dev/null || install_packages libgloo-dev
  local tool missing=()
  for tool in "${CXX:-c++}" cmake ninja; do command -v "$tool" >/dev/null || missing+=("$tool"); done
  ((${#missing[@]} > 0)) || return 0
  echo "Install ${missing[*]}, and the development packages of MPI, hwloc, fmt, CLI11," \
    "nlohmann-json, libyaml, libarchive, zlib, Boost and GoogleTest." >&2
  return 2
}

# build [CMAKE_FLAGS]: standard output is left to the program.
build() {
  cmake -S "$root" --preset default "$@" >&2
  cmake --build "$root/build" >&2
}
