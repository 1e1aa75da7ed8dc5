# Finds every library, and names all that are missing in one message.

find_package(Threads REQUIRED)
set(missing "")

macro(commgauge_need found description)
  if(NOT ${found})
    string(APPEND missing "\n  ${description}")
  endif()
endmacro()

# find_path for what a build can do without. Conda's compiler does not search /usr/include, and CMake
# never passes that folder on, so a header that is found there is of no use.
include(CheckCXXSourceCompiles)
function(commgauge_find_optional folder header)
  find_path(${folder} ${header} ${ARGN})
  if(NOT ${folder})
    return()
  endif()
  set(CMAKE_REQUIRED_INCLUDES ${${folder}})
  set(CMAKE_REQUIRED_QUIET ON)
  check_cxx_source_compiles("#if __has_include(<${header}>)\nint main() {}\n#endif" ${folder}_IS_SEEN)
  if(NOT ${folder}_IS_SEEN)
    message(STATUS "This compiler does not see ${${folder}}/${header}")
    unset(${folder} CACHE)
    unset(${folder}_IS_SEEN CACHE)
  endif()
endfunction()

find_package(fmt QUIET)
commgauge_need(fmt_FOUND "fmt (Debian: libfmt-dev; Fedora: fmt-devel; conda-forge: fmt)")
find_package(CLI11 QUIET)
commgauge_need(CLI11_FOUND "CLI11 (Debian: libcli11-dev; Fedora: cli11-devel; conda-forge: cli11)")
find_package(nlohmann_json QUIET)
commgauge_need(nlohmann_json_FOUND
  "nlohmann-json (Debian: nlohmann-json3-dev; Fedora: json-devel; conda-forge: nlohmann_json)")
find_path(BOOST_MATH_INCLUDE_DIR boost/math/distributions/binomial.hpp)
commgauge_need(BOOST_MATH_INCLUDE_DIR
  "Boost.Math (Debian: libboost-dev; Fedora: boost-devel; conda-forge: libboost-headers)")
find_path(YAML_INCLUDE_DIR yaml.h)
find_library(YAML_LIBRARY yaml)
commgauge_need(YAML_INCLUDE_DIR "libyaml (Debian: libyaml-dev; Fedora: libyaml-devel; conda-forge: yaml)")
find_path(ARCHIVE_INCLUDE_DIR archive_entry.h)
find_library(ARCHIVE_LIBRARY archive)
commgauge_need(ARCHIVE_INCLUDE_DIR
  "libarchive (Debian: libarchive-dev; Fedora: libarchive-devel; conda-forge: libarchive)")
find_package(ZLIB QUIET)
commgauge_need(ZLIB_FOUND "zlib (Debian: zlib1g-dev; Fedora: zlib-devel; conda-forge: zlib)")

if(COMMGAUGE_SIMGRID)
  include(${CMAKE_CURRENT_LIST_DIR}/SimGrid.cmake)
  commgauge_need(SIMGRID_LIBRARY "SimGrid (Debian: libsimgrid-dev)")
elseif(COMMGAUGE_MPI)
  include(${CMAKE_CURRENT_LIST_DIR}/Mpi.cmake)
  commgauge_need(MPI_C_FOUND
    "MPI (Debian: libopenmpi-dev openmpi-bin; Fedora: openmpi-devel; conda-forge: openmpi)")
endif()
find_path(HWLOC_INCLUDE_DIR hwloc.h)
find_library(HWLOC_LIBRARY hwloc)
if(COMMGAUGE_MPI)
  commgauge_need(HWLOC_LIBRARY
    "hwloc (Debian: libhwloc-dev; Fedora: hwloc-devel; conda-forge: libhwloc)")
endif()
if(COMMGAUGE_GLOO AND NOT COMMGAUGE_SIMGRID)
  include(${CMAKE_CURRENT_LIST_DIR}/Gloo.cmake)
endif()
if(COMMGAUGE_MPI OR COMMGAUGE_HAVE_GLOO)
  set(COMMGAUGE_MEASURES ON)
  if(COMMGAUGE_CUDA AND NOT COMMGAUGE_SIMGRID)
    include(${CMAKE_CURRENT_LIST_DIR}/Cuda.cmake)
  endif()
endif()

if(COMMGAUGE_TESTS)
  find_package(GTest CONFIG QUIET)
  commgauge_need(GTest_FOUND
    "GoogleTest (Debian: libgtest-dev libgmock-dev; Fedora: gmock-devel; conda-forge: gtest gmock)")
endif()

if(missing)
  message(FATAL_ERROR "Install these, or add their folders to CMAKE_PREFIX_PATH:${missing}")
endif()
