# Collects what is missing or too old, and reports all of it in one message. This file and
# Dependencies.cmake also run under a CMake that is too old, so they use nothing newer than 3.11.

# scripts/set-up.sh looks for this file, to tell a lack of packages from any other error.
set(missing_file ${PROJECT_BINARY_DIR}/missing.txt)
file(REMOVE ${missing_file})
set(missing "")
set(missing_dnf "")
set(missing_apt "")

# commgauge_need(NAME [FOUND VARIABLE...] [VERSION FOUND_VERSION] [LEAST VERSION]
#                [DNF PACKAGE...] [APT PACKAGE...])
#
# A VARIABLE that leads to a version that is too old is dropped from the cache, so that the next
# run searches again.
function(commgauge_need name)
  cmake_parse_arguments(arg "" "VERSION;LEAST" "FOUND;DNF;APT" ${ARGN})
  set(problem "")
  foreach(variable IN LISTS arg_FOUND)
    if(NOT ${variable})
      set(problem "not found")
    endif()
  endforeach()
  if(arg_VERSION AND arg_VERSION VERSION_LESS arg_LEAST)
    set(problem "version ${arg_VERSION} is too old")
    foreach(variable IN LISTS arg_FOUND)
      unset(${variable} CACHE)
    endforeach()
  endif()
  if(problem STREQUAL "")
    return()
  endif()
  if(arg_LEAST)
    string(APPEND problem "; ${arg_LEAST} or newer is needed")
  endif()
  set(missing "${missing}  ${name}: ${problem}\n" PARENT_SCOPE)
  set(missing_dnf ${missing_dnf} ${arg_DNF} PARENT_SCOPE)
  set(missing_apt ${missing_apt} ${arg_APT} PARENT_SCOPE)
endfunction()

# commgauge_need_package(PACKAGE LEAST [DNF PACKAGE...] [APT PACKAGE...]), for a library that
# installs its own CMake package.
macro(commgauge_need_package package least)
  find_package(${package} ${least} CONFIG QUIET)
  set(rejected "")
  if(NOT ${package}_FOUND)
    string(REGEX MATCH "[0-9.]+" rejected "${${package}_CONSIDERED_VERSIONS}")
  endif()
  commgauge_need(${package} FOUND ${package}_FOUND VERSION "${rejected}" LEAST ${least} ${ARGN})
endmacro()

# Sets `variable` to X.Y.Z, from a macro in `header` whose value is (X * major) + (Y * minor) + Z.
function(commgauge_header_version variable header macro major minor)
  set(${variable} "" PARENT_SCOPE)
  if(NOT EXISTS "${header}")
    return()
  endif()
  file(STRINGS "${header}" line REGEX "^#define[ \t]+${macro}[ \t]")
  if(line MATCHES "[ \t]([0-9]+)$")
    math(EXPR x "${CMAKE_MATCH_1} / ${major}")
    math(EXPR y "${CMAKE_MATCH_1} % ${major} / ${minor}")
    math(EXPR z "${CMAKE_MATCH_1} % ${minor}")
    set(${variable} ${x}.${y}.${z} PARENT_SCOPE)
  endif()
endfunction()

function(commgauge_report_missing)
  if(missing STREQUAL "")
    return()
  endif()
  file(WRITE ${missing_file} "${missing}")
  string(REPLACE ";" " " dnf "${missing_dnf}")
  string(REPLACE ";" " " apt "${missing_apt}")
  # CMake wraps the lines of a message that are not indented, and keeps the others as they are.
  set(text "commgauge cannot be built with what is installed here:\n${missing}")
  string(APPEND text
    "Do one of these, and then configure again in an empty build folder:\n"
    "  * On any Linux, without root: run scripts/check.sh. It takes what it needs from\n"
    "    conda-forge, with micromamba, mamba or conda.\n"
    "  * With Spack: spack repo add packaging/spack/spack_repo/commgauge\n"
    "    and then: spack install commgauge\n")
  if(dnf)
    string(APPEND text
      "  * On Rocky or RHEL, with the EPEL and CRB (PowerTools) repositories enabled:\n"
      "    dnf install ${dnf}\n")
  endif()
  if(dnf MATCHES "(gcc-toolset-[0-9]+)")
    string(APPEND text "    source /opt/rh/${CMAKE_MATCH_1}/enable\n")
  endif()
  if(dnf MATCHES "openmpi")
    string(APPEND text "    module load mpi/openmpi-${CMAKE_SYSTEM_PROCESSOR}\n")
  endif()
  if(dnf MATCHES "fmt-devel|cli11-devel|json-devel")
    string(APPEND text "    If dnf has only a version that is too old, use conda or Spack.\n")
  endif()
  if(apt)
    string(APPEND text "  * On Debian 12, Ubuntu 22.04 or newer: apt-get install ${apt}\n")
  endif()
  string(APPEND text
    "  * If they are installed elsewhere, load their modules or set CMAKE_PREFIX_PATH.\n"
    "docs/reference/installing.md has the details.")
  message(FATAL_ERROR "${text}")
endfunction()
