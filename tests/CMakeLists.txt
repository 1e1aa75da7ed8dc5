include(GoogleTest)

# Test code is not worth the time that optimising it takes.
# Nor is it sanitized, so that both builds share its objects.
set(CMAKE_CXX_FLAGS_RELEASE -O0)
separate_arguments(sanitizers UNIX_COMMAND "${CMAKE_CXX_FLAGS_SANITIZE}")
set(CMAKE_CXX_FLAGS_SANITIZE -O0)

configure_file(.clang-tidy .clang-tidy COPYONLY)  # the units lie in the build folder
configure_file(support/build.cpp.in build.cpp @ONLY)
add_library(test_support STATIC ${CMAKE_CURRENT_BINARY_DIR}/build.cpp)
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC
  COMMGAUGE_SOURCE="${PROJECT_SOURCE_DIR}" COMMGAUGE_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples"
  COMMGAUGE_CMAKE="${CMAKE_COMMAND}" COMMGAUGE_CXX="${CMAKE_CXX_COMPILER}")

# A program of the tests in these folders. Its name is their label.
function(commgauge_tests name)
  add_executable(${name})
  commgauge_add_folders(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE commgauge::formats commgauge::report test_support
                                        GTest::gmock_main)
  add_dependencies(${name} commgauge)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600 LABELS ${name})
endfunction()

if(COMMGAUGE_SIMGRID)
  add_library(fat_tree MODULE rigs/fat_tree.cpp)
  set_target_properties(fat_tree PROPERTIES PREFIX "")
  target_link_libraries(fat_tree PRIVATE ${SIMGRID_LIBRARY})
  commgauge_tests(simulated simulated)
  return()
endif()

commgauge_tests(unit unit)
target_link_libraries(unit PRIVATE commgauge::flags commgauge::host commgauge::payload commgauge::yaml)
commgauge_tests(commands commands)
commgauge_add_files(commands commands released/interface_test.cpp)
target_link_libraries(commands PRIVATE commgauge::archive nlohmann_json::nlohmann_json)

if(COMMGAUGE_HAVE_GLOO)
  commgauge_tests(gloo gloo)
endif()
if(NOT COMMGAUGE_MPI)
  return()
endif()

commgauge_tests(measure measure)
target_link_libraries(measure PRIVATE commgauge::measure commgauge::mailbox)

add_subdirectory(doubles)
add_executable(mailbox_cases)
commgauge_add_folders(mailbox_cases mailbox)
target_compile_options(mailbox_cases PRIVATE -O1 ${sanitizers}  # much of the mailbox is headers
                       $<$<CONFIG:Sanitize>:-fsanitize=alignment>)
target_link_libraries(mailbox_cases PRIVATE commgauge::mailbox GTest::gtest)

set(gpu_tests launched/gpu_test.cpp launched/gpu_check_test.cpp launched/gpu_machines_test.cpp)
commgauge_tests(launched launched EXCEPT ${gpu_tests})
if(TARGET fake_nccl)
  commgauge_add_files(launched launched ${gpu_tests})
else()
  message(STATUS "GPU tests: off, since they need the CUDA toolkit and nccl.h")
endif()
commgauge_tests(testbed testbed)
add_dependencies(launched mailbox_cases)
add_dependencies(testbed mailbox_cases)
