# The build needs CMake 3.22. An older one runs as far as cmake/Dependencies.cmake, which reports
# it together with everything else that is too old.
cmake_minimum_required(VERSION 3.11...3.22)
project(commgauge VERSION 0.2.0 LANGUAGES C CXX)

option(COMMGAUGE_MPI "Measure over MPI, and build the mailbox" ON)
option(COMMGAUGE_GLOO "Measure over Gloo if it is found, for torchrun, Kubernetes and plain srun" ON)
option(COMMGAUGE_CUDA "Build GPU support if the CUDA toolkit is found" ON)
option(COMMGAUGE_SIMGRID "Build for SimGrid's simulated MPI instead of a real one" OFF)
option(COMMGAUGE_TESTS "Build the tests" OFF)
option(COMMGAUGE_BENCHMARKS "Build the baselines that benchmarks/ compares against" OFF)
option(COMMGAUGE_WERROR "Treat warnings as errors" OFF)
option(COMMGAUGE_UNITY "Compile related files as one, which is several times as fast" ON)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# This comes before the request for C++20, with which an old compiler would fail the first probe.
include(cmake/Dependencies.cmake)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion
                    -Wno-missing-field-initializers $<$<BOOL:${COMMGAUGE_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
  add_compile_options(-Wno-restrict)  # it fires inside std::string (GCC bug 105329)
endif()

include(cmake/Libraries.cmake)
add_subdirectory(src)
include(cmake/Install.cmake)

if(PROJECT_IS_TOP_LEVEL AND NOT COMMGAUGE_SIMGRID)
  include(cmake/Package.cmake)
endif()

if(COMMGAUGE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(COMMGAUGE_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
