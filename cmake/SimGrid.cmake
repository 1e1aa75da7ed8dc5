# SimGrid's SMPI in the place of MPI. Its compiler wrapper is avoided, since that redefines malloc.

find_library(SIMGRID_LIBRARY simgrid)
find_path(SMPI_INCLUDE_DIR smpi_helpers.h PATH_SUFFIXES smpi)
set(COMMGAUGE_MPIEXEC smpirun)

add_library(MPI::MPI_C INTERFACE IMPORTED)
target_include_directories(MPI::MPI_C INTERFACE ${SMPI_INCLUDE_DIR})
target_link_libraries(MPI::MPI_C INTERFACE ${SIMGRID_LIBRARY})
target_compile_definitions(MPI::MPI_C INTERFACE COMMGAUGE_SIMULATED)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
