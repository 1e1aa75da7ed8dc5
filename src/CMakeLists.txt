# One target for each folder. A target links only what docs/architecture.md lets it include.

if(COMMGAUGE_SIMGRID)
  add_compile_options(-fno-gnu-unique)  # each rank needs its own copy of every static variable
endif()

function(commgauge_name_library name)
  add_library(commgauge::${name} ALIAS commgauge_${name})
  set_target_properties(commgauge_${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(commgauge_${name} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  target_compile_features(commgauge_${name} PUBLIC cxx_std_20)
endfunction()

function(commgauge_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;USES" ${ARGN})
  list(TRANSFORM arg_SOURCES PREPEND ${name}/)
  add_library(commgauge_${name} STATIC ${arg_SOURCES})
  commgauge_name_library(${name})
  target_link_libraries(commgauge_${name} PUBLIC fmt::fmt ${arg_USES})
endfunction()

commgauge_library(results SOURCES label.cpp operation.cpp results.cpp statistics.cpp text.cpp
                                  units.cpp)
target_include_directories(commgauge_results SYSTEM PRIVATE ${BOOST_MATH_INCLUDE_DIR})

commgauge_library(formats
  SOURCES bus_table.cpp csv_cells.cpp csv_reader.cpp csv_writer.cpp files.cpp inputs.cpp line_reader.cpp
          packed_records.cpp result_file.cpp topology_reader.cpp workload_reader.cpp
          logs/annotation.cpp logs/decoration.cpp logs/deepspeed.cpp logs/file_names.cpp logs/imb.cpp
          logs/import.cpp logs/launch_clues.cpp logs/log.cpp logs/nccl_columns.cpp logs/nccl_json.cpp
          logs/nccl_run.cpp logs/nccl_text.cpp logs/osu.cpp logs/text_log.cpp logs/words.cpp
          logs/writers.cpp
  USES commgauge::results $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
commgauge_library(analysis
  SOURCES baseline.cpp broken_links.cpp coverage.cpp cuts.cpp diagnose.cpp doubts.cpp
          gpu_faults.cpp graph.cpp inquiry.cpp link_matrix.cpp merging.cpp set_up.cpp slow_hosts.cpp
          slow_pairs.cpp slow_uplinks.cpp speed_faults.cpp speeds.cpp switches.cpp wording.cpp
          compare/compare.cpp compare/differences.cpp compare/link_changes.cpp compare/matching.cpp
          compare/shifts.cpp
          cost/cost_model.cpp cost/curve.cpp cost/evidence.cpp cost/forecast.cpp cost/link_model.cpp
          cost/scaling.cpp
          step/bus_table.cpp step/fault.cpp step/layout.cpp step/simai.cpp step/step_time.cpp
  USES commgauge::results)
commgauge_library(report
  SOURCES columns.cpp comparison.cpp forecast.cpp heat_map.cpp message_tables.cpp step.cpp
          summary.cpp tables.cpp verdict.cpp verdict_data.cpp
          html/chart.cpp html/link_maps.cpp html/markup.cpp html/report.cpp html/scaling_charts.cpp
          html/size_charts.cpp html/statements.cpp
  USES commgauge::analysis nlohmann_json::nlohmann_json)
foreach(kind css js)
  add_custom_command(OUTPUT page_${kind}.c DEPENDS report/html/page.${kind}
    COMMAND ${CMAKE_COMMAND} -DINPUT=${CMAKE_CURRENT_SOURCE_DIR}/report/html/page.${kind}
            -DOUTPUT=page_${kind}.c -DSYMBOL=commgauge_page_${kind}
            -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
  target_sources(commgauge_report PRIVATE page_${kind}.c)
endforeach()
commgauge_library(payload SOURCES content.cpp USES commgauge::results)

commgauge_library(cli
  SOURCES compare.cpp cost_flags.cpp diagnose.cpp diagnose_flags.cpp flags.cpp output.cpp
          predict.cpp report.cpp show.cpp size_flags.cpp step.cpp step_flags.cpp
  USES commgauge::formats commgauge::report)
target_link_libraries(commgauge_cli PRIVATE CLI11::CLI11)
target_compile_definitions(commgauge_cli PRIVATE COMMGAUGE_VERSION="${PROJECT_VERSION}")

if(COMMGAUGE_SIMGRID)
  # smpirun loads a shared object with a main(), once for each rank.
  add_library(commgauge MODULE cli/main.cpp)
  set_target_properties(commgauge PROPERTIES PREFIX "" SUFFIX "" LIBRARY_OUTPUT_DIRECTORY
                                             ${PROJECT_BINARY_DIR})
else()
  add_executable(commgauge cli/main.cpp)
endif()
target_link_libraries(commgauge PRIVATE commgauge::cli)
set_target_properties(commgauge PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(NOT COMMGAUGE_MPI)
  return()
endif()

commgauge_library(mpi SOURCES communicator.cpp launch.cpp library.cpp
                  USES MPI::MPI_C ${CMAKE_DL_LIBS})
target_compile_definitions(commgauge_mpi PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX
                           PRIVATE COMMGAUGE_MPIEXEC="${COMMGAUGE_MPIEXEC}")

# Other programs link it, so it needs nothing but MPI: it uses only the headers of mpi/.
add_library(commgauge_mailbox STATIC
  mailbox/inbox.cpp mailbox/kinds.cpp mailbox/mailbox.cpp mailbox/outbox.cpp mailbox/pool.cpp
  mailbox/post_office.cpp mailbox/protocol.cpp mailbox/routes.cpp mailbox/shared_segment.cpp)
commgauge_name_library(mailbox)
target_link_libraries(commgauge_mailbox PUBLIC MPI::MPI_C PRIVATE rt)
target_compile_definitions(commgauge_mailbox PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
set_target_properties(commgauge_mailbox PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(commgauge_mailbox PRIVATE -fno-semantic-interposition)

commgauge_library(measure
  SOURCES arena.cpp backends/mpi_backend.cpp bench.cpp binding.cpp check.cpp copies.cpp crew.cpp
          gossip.cpp gpu_choice.cpp hang_notes.cpp host_fabric.cpp interfaces.cpp job.cpp links.cpp
          lockstep.cpp memory_limits.cpp message_traffic.cpp messages.cpp
          reachability.cpp rechecks.cpp replay.cpp roster.cpp sampling.cpp
          schedule.cpp settings.cpp survey.cpp sweep.cpp task.cpp team.cpp trial.cpp watchdog.cpp
          workspace.cpp
  USES commgauge::payload commgauge::mpi commgauge::mailbox Threads::Threads ${HWLOC_LIBRARY})
target_include_directories(commgauge_measure SYSTEM PRIVATE ${HWLOC_INCLUDE_DIR})

if(COMMGAUGE_HAVE_CUDA)
  commgauge_library(gpu SOURCES device.cpp driver.cpp USES commgauge::payload ${CMAKE_DL_LIBS})
  commgauge_embed_kernels(${CMAKE_CURRENT_SOURCE_DIR}/gpu/kernels.cu commgauge_kernels
                          ${CMAKE_CURRENT_BINARY_DIR}/kernels.c)
  target_sources(commgauge_gpu PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/kernels.c)
  target_include_directories(commgauge_gpu SYSTEM PUBLIC ${CUDA_INCLUDE_DIR})
  if(NCCL_INCLUDE_DIR)
    target_sources(commgauge_gpu PRIVATE gpu/nccl.cpp)
    target_include_directories(commgauge_gpu SYSTEM PUBLIC ${NCCL_INCLUDE_DIR})
    target_compile_definitions(commgauge_gpu PUBLIC COMMGAUGE_HAVE_NCCL)
  endif()
  target_sources(commgauge_measure PRIVATE measure/gpu.cpp)
  target_link_libraries(commgauge_measure PRIVATE commgauge::gpu)
else()
  target_sources(commgauge_measure PRIVATE measure/gpu_absent.cpp)
endif()

target_sources(commgauge_cli PRIVATE cli/bench.cpp cli/check.cpp cli/launches.cpp cli/links.cpp
               cli/local_launch.cpp cli/measuring.cpp cli/measuring_flags.cpp cli/messages.cpp
               cli/replay.cpp cli/run_log.cpp)
target_link_libraries(commgauge_cli PUBLIC commgauge::measure)
target_compile_definitions(commgauge_cli PUBLIC COMMGAUGE_HAVE_MPI)
