# Finds nvcc and the CUDA and NCCL headers. No library is linked: both are loaded at run time.

find_program(COMMGAUGE_NVCC nvcc
  HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH
  PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(COMMGAUGE_NVCC)
  get_filename_component(cuda_root "${COMMGAUGE_NVCC}/../.." ABSOLUTE)
  commgauge_find_optional(CUDA_INCLUDE_DIR cuda.h HINTS "${cuda_root}"
    PATH_SUFFIXES include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include targets/sbsa-linux/include)
  commgauge_find_optional(NCCL_INCLUDE_DIR nccl.h
    HINTS ${NCCL_ROOT} ENV NCCL_ROOT ENV NCCL_HOME "${cuda_root}" PATH_SUFFIXES include)
endif()
if(NOT COMMGAUGE_NVCC OR NOT CUDA_INCLUDE_DIR)
  message(STATUS "GPU support: off, since the CUDA toolkit was not found")
  return()
endif()

commgauge_header_version(version ${CUDA_INCLUDE_DIR}/cuda.h CUDA_VERSION 1000 10)
if(version AND version VERSION_LESS 11.5)  # the first with -arch=all-major
  message(WARNING "GPU support: off, since CUDA ${version} is too old; 11.5 or newer is needed")
  return()
endif()
commgauge_header_version(version ${NCCL_INCLUDE_DIR}/nccl.h NCCL_VERSION_CODE 10000 100)
if(version AND version VERSION_LESS 2.18)
  message(WARNING "The NCCL in ${NCCL_INCLUDE_DIR} is too old; 2.18 or newer is needed")
  unset(NCCL_INCLUDE_DIR CACHE)
endif()

set(COMMGAUGE_HAVE_CUDA ON)
if(NCCL_INCLUDE_DIR)
  message(STATUS "GPU support: CUDA in ${cuda_root}, NCCL in ${NCCL_INCLUDE_DIR}")
else()
  message(STATUS "GPU support: CUDA in ${cuda_root}; no NCCL, so set NCCL_ROOT if you have it")
endif()

# Compiles `source` for every GPU generation, into a C file that defines the array `symbol`.
function(commgauge_embed_kernels source symbol output)
  add_custom_command(OUTPUT ${output}
    COMMAND ${COMMGAUGE_NVCC} -fatbin -arch=all-major -std=c++17 -O3 -Wno-deprecated-gpu-targets
            $<$<BOOL:${COMMGAUGE_WERROR}>:-Werror=all-warnings>
            -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src
            -MD -MF ${output}.d -MT ${output} ${source} -o ${output}.fatbin
    COMMAND ${CMAKE_COMMAND} -DINPUT=${output}.fatbin -DOUTPUT=${output} -DSYMBOL=${symbol}
            -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    DEPENDS ${source}
    DEPFILE ${output}.d
    COMMENT "Compiling the GPU kernels"
    COMMAND_EXPAND_LISTS VERBATIM)
endfunction()
