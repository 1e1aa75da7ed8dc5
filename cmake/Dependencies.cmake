# Finds the compiler's version and every library. Each least version is one that the source has been
# compiled with; packaging/oldest.yml pins most of them, and docs/reference/installing.md lists them.

include(${CMAKE_CURRENT_LIST_DIR}/Missing.cmake)
find_package(Threads REQUIRED)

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

commgauge_need(CMake VERSION ${CMAKE_VERSION} LEAST 3.22 DNF cmake APT cmake)

set(newer_gcc DNF gcc-toolset-13 APT g++)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  commgauge_need(GCC VERSION ${CMAKE_CXX_COMPILER_VERSION} LEAST 11 ${newer_gcc})
else()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    commgauge_need(Clang VERSION ${CMAKE_CXX_COMPILER_VERSION} LEAST 16 DNF clang APT clang-16)
  endif()
  # Other compilers borrow the standard library of the system's GCC, which may be far older than they.
  set(CMAKE_REQUIRED_QUIET ON)
  check_cxx_source_compiles("#include <cstddef>
    #if defined(__GLIBCXX__) && _GLIBCXX_RELEASE < 11
    #error
    #endif
    int main() {}" COMMGAUGE_STANDARD_LIBRARY_IS_RECENT)
  unset(CMAKE_REQUIRED_QUIET)
  commgauge_need("GCC's libstdc++" FOUND COMMGAUGE_STANDARD_LIBRARY_IS_RECENT LEAST 11 ${newer_gcc})
endif()

commgauge_need_package(fmt 8.1 DNF fmt-devel APT libfmt-dev)
commgauge_need_package(CLI11 2.1 DNF cli11-devel APT libcli11-dev)
commgauge_need_package(nlohmann_json 3.9 DNF json-devel APT nlohmann-json3-dev)

find_path(BOOST_MATH_INCLUDE_DIR boost/math/distributions/binomial.hpp)
commgauge_header_version(version ${BOOST_MATH_INCLUDE_DIR}/boost/version.hpp BOOST_VERSION 100000 100)
commgauge_need(Boost FOUND BOOST_MATH_INCLUDE_DIR VERSION "${version}" LEAST 1.66
               DNF boost-devel APT libboost-dev)

find_path(YAML_INCLUDE_DIR yaml.h)  # it states no version
find_library(YAML_LIBRARY yaml)
commgauge_need(libyaml FOUND YAML_INCLUDE_DIR YAML_LIBRARY DNF libyaml-devel APT libyaml-dev)

find_path(ARCHIVE_INCLUDE_DIR archive_entry.h)
find_library(ARCHIVE_LIBRARY archive)
commgauge_header_version(version ${ARCHIVE_INCLUDE_DIR}/archive.h ARCHIVE_VERSION_NUMBER 1000000 1000)
commgauge_need(libarchive FOUND ARCHIVE_INCLUDE_DIR ARCHIVE_LIBRARY VERSION "${version}" LEAST 3.3.3
               DNF libarchive-devel APT libarchive-dev)

find_package(ZLIB QUIET)
commgauge_need(zlib FOUND ZLIB_INCLUDE_DIR ZLIB_FOUND VERSION "${ZLIB_VERSION_STRING}" LEAST 1.2.11
               DNF zlib-devel APT zlib1g-dev)

if(COMMGAUGE_SIMGRID)
  include(${CMAKE_CURRENT_LIST_DIR}/SimGrid.cmake)
  commgauge_need(SimGrid FOUND SIMGRID_LIBRARY APT libsimgrid-dev)
elseif(COMMGAUGE_MPI)
  include(${CMAKE_CURRENT_LIST_DIR}/Mpi.cmake)
  commgauge_need(MPI FOUND MPI_C_FOUND VERSION "${MPI_C_VERSION}" LEAST 3.1
                 DNF openmpi-devel APT libopenmpi-dev openmpi-bin)
endif()

find_path(HWLOC_INCLUDE_DIR hwloc.h)
find_library(HWLOC_LIBRARY hwloc)
if(COMMGAUGE_GLOO AND NOT COMMGAUGE_SIMGRID)
  include(${CMAKE_CURRENT_LIST_DIR}/Gloo.cmake)
endif()
if(COMMGAUGE_MPI OR COMMGAUGE_HAVE_GLOO)
  set(COMMGAUGE_MEASURES ON)
  set(version "")
  if(HWLOC_INCLUDE_DIR)
    file(STRINGS ${HWLOC_INCLUDE_DIR}/hwloc.h version REGEX "^#define HWLOC_API_VERSION 0x0001")
    string(REGEX REPLACE ".+" "1" version "${version}")
  endif()
  commgauge_need(hwloc FOUND HWLOC_INCLUDE_DIR HWLOC_LIBRARY VERSION "${version}" LEAST 2
                 DNF hwloc-devel APT libhwloc-dev)
  if(COMMGAUGE_CUDA AND NOT COMMGAUGE_SIMGRID)
    include(${CMAKE_CURRENT_LIST_DIR}/Cuda.cmake)
  endif()
endif()

if(COMMGAUGE_TESTS)
  commgauge_need_package(GTest 1.11 DNF gtest-devel gmock-devel APT libgtest-dev libgmock-dev)
endif()

commgauge_report_missing()
