# scripts/check-layers.sh holds the includes to the order in docs/architecture.md.

commgauge_library(results LEVEL 2 FOLDERS results training USES fmt::fmt)
target_include_directories(commgauge_results SYSTEM PRIVATE ${BOOST_MATH_INCLUDE_DIR})
commgauge_library(payload FOLDERS payload USES commgauge::results)
commgauge_library(host LEVEL 1 FOLDERS host USES commgauge::results Threads::Threads)

commgauge_library(formats LEVEL 2
  FOLDERS formats formats/csv formats/descriptions formats/json formats/text
  USES commgauge::results $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
commgauge_add_folders(commgauge_formats formats/logs formats/logs/nccl formats/logs/tools
                      formats/training)
target_include_directories(commgauge_formats SYSTEM PRIVATE ${BOOST_MATH_INCLUDE_DIR})
target_link_libraries(commgauge_formats PRIVATE -pthread)

commgauge_library(yaml LEVEL 1 FOLDERS formats/yaml USES commgauge::formats ${YAML_LIBRARY})
target_include_directories(commgauge_yaml SYSTEM PRIVATE ${YAML_INCLUDE_DIR})
commgauge_library(archive LEVEL 1 FOLDERS formats/archive USES commgauge::formats ${ARCHIVE_LIBRARY}
                  ZLIB::ZLIB)
target_include_directories(commgauge_archive SYSTEM PRIVATE ${ARCHIVE_INCLUDE_DIR})

commgauge_library(analysis LEVEL 2
  FOLDERS analysis/diagnose analysis/diagnose/coverage analysis/diagnose/decisions analysis/diagnose/faults
          analysis/diagnose/hosts analysis/diagnose/model analysis/matrix
  USES commgauge::results)
commgauge_add_folders(commgauge_analysis analysis/compare analysis/diagnose/inspect analysis/history
                      analysis/place)
commgauge_add_folders(commgauge_analysis analysis/cost analysis/load analysis/plan analysis/step)
commgauge_add_folders(commgauge_analysis words words/comparison words/diagnosis words/history
                      words/prediction)

commgauge_library(report LEVEL 1 FOLDERS report report/html
                  USES commgauge::analysis commgauge::formats nlohmann_json::nlohmann_json)
foreach(file page.css page.js heat_map.js)
  string(MAKE_C_IDENTIFIER ${file} name)
  add_custom_command(OUTPUT ${name}.c DEPENDS report/html/${file}
    COMMAND ${CMAKE_COMMAND} -DINPUT=${CMAKE_CURRENT_SOURCE_DIR}/report/html/${file}
            -DOUTPUT=${name}.c -DSYMBOL=commgauge_${name} -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
  target_sources(commgauge_report PRIVATE ${name}.c)
endforeach()

commgauge_library(flags LEVEL 1 FOLDERS cli/flags cli/output
                  USES commgauge::formats commgauge::report commgauge::yaml commgauge::archive)
target_link_libraries(commgauge_flags PRIVATE CLI11::CLI11 Threads::Threads)
target_compile_definitions(commgauge_flags PUBLIC COMMGAUGE_VERSION="${PROJECT_VERSION}")

set(measuring_commands cli/bench.cpp cli/check.cpp cli/congestion.cpp cli/links.cpp cli/replay.cpp)
commgauge_library(commands LEVEL 1 FOLDERS cli
                  EXCEPT cli/main.cpp cli/messages.cpp ${measuring_commands}
                  USES commgauge::flags commgauge::host)

if(COMMGAUGE_SIMGRID)
  # smpirun loads a shared object with a main(), once for each rank.
  add_library(commgauge MODULE cli/main.cpp)
  set_target_properties(commgauge PROPERTIES PREFIX "" SUFFIX "" LIBRARY_OUTPUT_DIRECTORY
                                             ${PROJECT_BINARY_DIR})
else()
  add_executable(commgauge cli/main.cpp)
endif()
set_target_properties(commgauge PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(commgauge PRIVATE commgauge::commands)

if(NOT COMMGAUGE_MEASURES)
  return()
endif()

# The timed loops, and all that depends on which MPI, Gloo and CUDA there are. The rest of measure/
# and cli/ is compiled without their headers, and so cannot name them.
commgauge_library(backends FOLDERS measure/engine/paths EXCEPT measure/engine/paths/gpu_engines.cpp)
target_link_libraries(commgauge_backends PRIVATE commgauge::measure ${CMAKE_DL_LIBS})
# A send of the mailbox would reach its statics through a table.
set_target_properties(commgauge_backends PROPERTIES POSITION_INDEPENDENT_CODE ${COMMGAUGE_SIMGRID})
function(commgauge_add_to_backends)
  commgauge_add_files(commgauge_backends measure/engine/paths ${ARGN})
endfunction()

set(simulated_clock measure/coordination/mpi/simulated_clock.cpp)
if(COMMGAUGE_SIMGRID)
  commgauge_add_to_backends(${simulated_clock})
else()
  commgauge_add_to_backends(measure/coordination/real_clock.cpp)
endif()

if(COMMGAUGE_MPI)
  # Other programs link it, so it needs nothing but MPI: it uses only the headers of mpi/.
  commgauge_library(mailbox FOLDERS mailbox USES MPI::MPI_C)
  target_link_libraries(commgauge_mailbox PRIVATE rt)
  target_compile_definitions(commgauge_mailbox PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

  commgauge_add_folders(commgauge_backends measure/engine/paths measure/engine/paths/mpi
                        measure/backends/mpi measure/coordination/mpi measure/runs/messages mpi
                        EXCEPT measure/engine/paths/gpu_engines.cpp ${simulated_clock})
  target_link_libraries(commgauge_backends PRIVATE commgauge::mailbox)
  target_compile_definitions(commgauge_backends
                             PRIVATE COMMGAUGE_HAVE_MPI COMMGAUGE_MPIEXEC="${COMMGAUGE_MPIEXEC}")
  target_compile_definitions(commgauge PRIVATE COMMGAUGE_HAVE_MPI)
else()
  commgauge_add_to_backends(measure/coordination/mpi_absent.cpp)
endif()

if(COMMGAUGE_HAVE_GLOO)
  commgauge_library(gloo LEVEL 2
    FOLDERS measure/coordination/gloo measure/coordination/meeting measure/backends/gloo
    USES commgauge::measure ${GLOO_LIBRARY} OpenSSL::Crypto ${CMAKE_DL_LIBS})
  target_include_directories(commgauge_gloo SYSTEM PRIVATE ${GLOO_INCLUDE_DIR})
  target_link_libraries(commgauge_backends PRIVATE commgauge::gloo)
  target_compile_definitions(commgauge_backends PRIVATE COMMGAUGE_HAVE_GLOO)
else()
  commgauge_add_to_backends(measure/coordination/gloo_absent.cpp)
endif()

commgauge_library(measure LEVEL 1
  FOLDERS measure/runs measure/runs/congestion measure/runs/timeline measure/engine measure/patterns
          measure/job measure/coordination
  EXCEPT measure/job/gpu.cpp measure/job/gpu_absent.cpp measure/coordination/real_clock.cpp
         measure/coordination/mpi_absent.cpp measure/coordination/gloo_absent.cpp
  USES commgauge::formats commgauge::host commgauge::payload commgauge::backends Threads::Threads
       ${HWLOC_LIBRARY})
target_include_directories(commgauge_measure SYSTEM PRIVATE ${HWLOC_INCLUDE_DIR})

if(COMMGAUGE_HAVE_CUDA)
  commgauge_library(gpu LEVEL 2 FOLDERS gpu EXCEPT gpu/nccl.cpp gpu/nccl_without_mnnvl.cpp
                    USES commgauge::payload ${CMAKE_DL_LIBS})
  commgauge_embed_kernels(${CMAKE_CURRENT_SOURCE_DIR}/gpu/kernels.cu commgauge_kernels
                          ${CMAKE_CURRENT_BINARY_DIR}/kernels.c)
  target_sources(commgauge_gpu PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/kernels.c)
  target_include_directories(commgauge_gpu SYSTEM PUBLIC ${CUDA_INCLUDE_DIR})
  target_compile_definitions(commgauge_gpu PUBLIC COMMGAUGE_HAVE_CUDA)
  if(NCCL_INCLUDE_DIR)
    commgauge_add_files(commgauge_gpu gpu gpu/nccl.cpp gpu/nccl_without_mnnvl.cpp)
    target_include_directories(commgauge_gpu SYSTEM PUBLIC ${NCCL_INCLUDE_DIR})
    target_compile_definitions(commgauge_gpu PUBLIC COMMGAUGE_HAVE_NCCL)
  endif()
  commgauge_add_to_backends(measure/engine/paths/gpu_engines.cpp measure/job/gpu.cpp)
  target_link_libraries(commgauge_backends PRIVATE commgauge::gpu)
else()
  commgauge_add_to_backends(measure/job/gpu_absent.cpp)
endif()

commgauge_library(measuring_commands LEVEL 1 FOLDERS cli/measuring
                  USES commgauge::flags commgauge::measure)
commgauge_add_files(commgauge_measuring_commands cli/measuring ${measuring_commands})
target_link_libraries(commgauge PRIVATE commgauge::measuring_commands)
target_compile_definitions(commgauge PRIVATE COMMGAUGE_MEASURES)
if(COMMGAUGE_MPI)
  target_sources(commgauge_measuring_commands PRIVATE cli/messages.cpp)
endif()
