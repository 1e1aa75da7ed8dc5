# shellcheck shell=bash
# Shared by the scripts that users run: gets what is missing, and builds into build/.
#
# It builds with the system's packages, and installs those that are missing if it has apt and root.
# If they still do not suffice, it takes conda-forge's. COMMGAUGE_PACKAGES=system forbids that, and
# COMMGAUGE_PACKAGES=conda does so at once.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
conda_folder=$root/build-packages

has() { command -v "$1" >/dev/null; }

# sudo may ask for a password only if this user is likely to be allowed.
may_use_sudo() {
  has sudo && { [[ " $(id -Gn) " =~ \ (sudo|admin|wheel)\  ]] || sudo -n true 2>/dev/null; }
}

install_packages() {
  local package missing=() as_root=(env)
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  (($(id -u) == 0)) || as_root=(sudo env)
  if (($(id -u) == 0)) || may_use_sudo; then
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2 || true # one broken source need not stop the install
    "${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
      --no-install-recommends "${missing[@]}" >&2 && return 0
  fi
  echo "These could not be installed. An administrator can run: apt-get install ${missing[*]}" >&2
  return 2
}

# install_for_building [MORE_PACKAGES]: on Debian and Ubuntu. Elsewhere it does nothing.
install_for_building() {
  has apt-get || return 0
  local packages=(g++ cmake ninja-build libcli11-dev libfmt-dev nlohmann-json3-dev libboost-dev
    libhwloc-dev libyaml-dev libarchive-dev zlib1g-dev libssl-dev "$@")
  has mpicc || packages+=(openmpi-bin libopenmpi-dev) # the site's own MPI is the one to test
  # Older releases lack it, and CMake then says what is left out.
  ! apt-cache show libgloo-dev &>/dev/null || packages+=(libgloo-dev)
  install_packages "${packages[@]}"
}

configure() { cmake -S "$root" --preset default "$@" >&2; }

# CMake remembers its compiler and libraries, so it must start again when those change.
forget_configuration() { rm -rf "$root/build/CMakeCache.txt" "$root/build/CMakeFiles"; }

# Returns 2 if packages are missing or too old, and 1 for any other error.
configure_with_system() {
  local tool missing=()
  for tool in "${CXX:-c++}" ninja; do has "${tool%% *}" || missing+=("$tool"); done
  cmake -S "$root" --list-presets &>/dev/null || missing+=("CMake 3.22 or newer")
  if ((${#missing[@]} > 0)); then
    printf 'This system lacks %s.\n' "${missing[@]}" >&2
    return 2
  fi
  ! configured_with_conda || forget_configuration
  rm -f "$root/build/missing.txt"
  configure "$@" && return 0
  [[ -e $root/build/missing.txt ]] || return 1
  forget_configuration
  return 2
}

configured_with_conda() { grep -qsF "=$conda_folder/" "$root/build/CMakeCache.txt"; }

# An initialised conda is a shell function, which a script cannot see, but it exports its path.
conda_program() {
  local program
  for program in micromamba mamba "${MAMBA_EXE:-}" conda "${CONDA_EXE:-}"; do
    command -v "$program" && return 0
  done
  return 1
}

# Those of environment.yml and the tests', but no Open MPI if the site has an MPI of its own.
conda_packages() {
  local unwanted='^$'
  [[ -z $site_mpicc ]] || unwanted='^openmpi'
  sed -n '/^dependencies:/,$s/^  - //p' "$root/environment.yml" | grep -v "$unwanted"
  printf '%s\n' gtest gmock
}

install_from_conda() {
  local program packages list=$conda_folder/commgauge-packages.txt
  mapfile -t packages < <(conda_packages)
  [[ ! -e $list || $(<"$list") != "${packages[*]}" ]] || return 0
  if ! program=$(conda_program); then
    echo "The missing packages could come from conda-forge, without root, but there is no micromamba," \
      "mamba or conda on PATH. Install or load one of them, and run this again." \
      "docs/reference/installing.md shows the other ways." >&2
    return 2
  fi
  echo "Installing a compiler and the libraries from conda-forge into $conda_folder (about 1.5 GB)." >&2
  rm -rf "$conda_folder"
  forget_configuration
  if ! "$program" create --yes --quiet --prefix "$conda_folder" --override-channels \
    --channel conda-forge "${packages[@]}" >&2; then
    echo "$program could not install them. If this host cannot reach conda-forge, build on one that can." >&2
    return 2
  fi
  echo "${packages[*]}" >"$list"
}

# Each of the three programs activates in a way of its own, and this is what they have in common.
activate_conda() {
  local script
  export CONDA_PREFIX=$conda_folder PATH=$conda_folder/bin:$PATH
  export CMAKE_PREFIX_PATH=$conda_folder${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
  set +eu # the packages' scripts are not written for these options
  for script in "$conda_folder"/etc/conda/activate.d/*.sh; do
    # shellcheck disable=SC1090
    [[ ! -e $script ]] || source "$script" >/dev/null
  done
  set -eu
}

configure_with_conda() {
  local site_mpicc
  site_mpicc=$(command -v mpicc || true)
  [[ $site_mpicc != "$conda_folder"/* ]] || site_mpicc=
  install_from_conda
  configured_with_conda || forget_configuration
  activate_conda
  configure "$@"
  [[ $site_mpicc ]] || echo "No mpicc is on PATH, so this build uses conda-forge's Open MPI: launch it with" \
    "$conda_folder/bin/mpirun. To measure what your jobs get, load their MPI and run this again." >&2
}

# set_up_and_build CMAKE_FLAG [MORE_DEBIAN_PACKAGES]: standard output is left to the program.
set_up_and_build() {
  local choice=${COMMGAUGE_PACKAGES:-auto} status=2
  if [[ ! $choice =~ ^(auto|system|conda)$ ]]; then
    echo "COMMGAUGE_PACKAGES must be auto, system or conda, not '$choice'." >&2
    return 2
  fi
  if [[ $choice == auto ]] && configured_with_conda; then choice=conda; fi
  if [[ $choice != conda ]]; then
    install_for_building "${@:2}" || true # modules may supply what apt could not
    configure_with_system "$1" && status=0 || status=$?
  fi
  if ((status == 2)) && [[ $choice != system ]]; then
    configure_with_conda "$1"
  elif ((status != 0)); then
    return "$status"
  fi
  cmake --build "$root/build" >&2
}
