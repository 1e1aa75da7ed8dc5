# Finds Gloo, which few distributions package, and says what is left out without it.

commgauge_find_optional(GLOO_INCLUDE_DIR gloo/transport/tcp/device.h)
find_library(GLOO_LIBRARY gloo)
find_package(OpenSSL QUIET COMPONENTS Crypto)
if(GLOO_INCLUDE_DIR AND GLOO_LIBRARY AND HWLOC_LIBRARY AND OpenSSL_FOUND)
  set(COMMGAUGE_HAVE_GLOO ON)
  message(STATUS "Gloo: ${GLOO_LIBRARY}")
  return()
endif()

if(COMMGAUGE_MPI)
  set(left_out "run under torchrun, Kubernetes or srun without PMI")
else()
  set(left_out "measure: it has no check, bench, links or replay")
endif()
message(STATUS "Gloo: off, so this build cannot ${left_out}. Install Gloo, hwloc and OpenSSL "
               "(Debian: libgloo-dev libhwloc-dev libssl-dev), or add their folders to "
               "CMAKE_PREFIX_PATH")
