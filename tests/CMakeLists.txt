include(GoogleTest)

function(commgauge_tests name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE .)
  target_link_libraries(${name} PRIVATE commgauge::formats commgauge::report GTest::gmock_main)
  target_compile_definitions(${name} PRIVATE
    COMMGAUGE_BUILD="${PROJECT_BINARY_DIR}" COMMGAUGE_SOURCE="${PROJECT_SOURCE_DIR}"
    COMMGAUGE_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
  add_dependencies(${name} commgauge)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600 LABELS ${name})
endfunction()

# Test code is not worth the time that optimising it takes.
set(CMAKE_CXX_FLAGS_RELEASE "-O0")

if(COMMGAUGE_SIMGRID)
  set(CMAKE_UNITY_BUILD OFF)  # clang-tidy needs these files' own compile commands
  add_library(fat_tree MODULE rigs/fat_tree.cpp)
  set_target_properties(fat_tree PROPERTIES PREFIX "")
  target_link_libraries(fat_tree PRIVATE ${SIMGRID_LIBRARY})
  commgauge_tests(simulated launched/simulated_test.cpp)
  return()
endif()

commgauge_tests(unit
  launched/analysis_commands_test.cpp unit/diagnose_speed_test.cpp unit/diagnose_verdict_test.cpp
  unit/payload_test.cpp unit/result_file_test.cpp unit/results_test.cpp unit/text_readers_test.cpp
  launched/log_commands_test.cpp unit/compare_test.cpp unit/log_damage_test.cpp unit/mpi_logs_test.cpp
  unit/nccl_logs_test.cpp unit/predict_test.cpp unit/step_test.cpp unit/workload_test.cpp
  launched/predict_commands_test.cpp launched/readme_test.cpp launched/report_test.cpp)
target_link_libraries(unit PRIVATE commgauge::payload)
if(NOT COMMGAUGE_MPI)
  return()
endif()

target_sources(unit PRIVATE unit/measure_test.cpp unit/routes_test.cpp)
target_link_libraries(unit PRIVATE commgauge::measure)

add_subdirectory(doubles)
commgauge_tests(launched launched/bench_test.cpp launched/check_test.cpp launched/failure_test.cpp
                         launched/mailbox_test.cpp launched/messages_test.cpp
                         launched/replay_test.cpp)
add_executable(mailbox_cases mailbox/arguments.cpp mailbox/delivery.cpp mailbox/main.cpp
                             mailbox/pressure.cpp)
target_compile_options(mailbox_cases PRIVATE -O1)
target_link_libraries(mailbox_cases PRIVATE commgauge::mailbox GTest::gtest)
commgauge_tests(testbed launched/testbed_test.cpp)
if(TARGET fake_nccl)
  target_sources(launched PRIVATE launched/gpu_test.cpp)
else()
  message(STATUS "GPU tests: off, since they need the CUDA toolkit and nccl.h")
endif()
foreach(name launched testbed)
  target_compile_definitions(${name} PRIVATE COMMGAUGE_MPIEXEC="${COMMGAUGE_MPIEXEC}"
                                             COMMGAUGE_OPEN_MPI=$<BOOL:${COMMGAUGE_OPEN_MPI}>)
  add_dependencies(${name} mailbox_cases)
endforeach()
target_compile_definitions(launched PRIVATE
  COMMGAUGE_CMAKE="${CMAKE_COMMAND}" COMMGAUGE_CXX="${CMAKE_CXX_COMPILER}"
  COMMGAUGE_MPICC="${MPI_C_COMPILER}")
