# Finds an MPI library together with its own launcher. Choose one with -DMPI_C_COMPILER=mpicc.mpich,
# or by loading its module.

# Where a distribution installs several side by side, plain `mpicc` may be either: prefer Open MPI.
if(NOT DEFINED MPI_C_COMPILER AND NOT DEFINED MPI_EXECUTABLE_SUFFIX AND NOT DEFINED MPI_HOME)
  find_program(first_mpicc mpicc NO_CACHE)
  if(EXISTS "${first_mpicc}.openmpi")
    set(MPI_EXECUTABLE_SUFFIX .openmpi)
  endif()
endif()
if(DEFINED MPI_CXX_COMPILER AND NOT DEFINED MPI_C_COMPILER)
  string(REGEX REPLACE "mpi(cxx|c\\+\\+|CC)" "mpicc" MPI_C_COMPILER "${MPI_CXX_COMPILER}")
endif()

find_package(MPI QUIET COMPONENTS C)
if(NOT MPI_C_FOUND)
  return()
endif()

# The installed package needs the wrapper's path. FindMPI resolves a bare name only the first time.
find_program(mpicc_path "${MPI_C_COMPILER}" NO_CACHE)
if(mpicc_path)
  set(MPI_C_COMPILER "${mpicc_path}")
endif()

# FindMPI takes the first mpiexec on PATH, which can belong to another library than the one found.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C)
check_symbol_exists(OPEN_MPI mpi.h COMMGAUGE_OPEN_MPI)
unset(CMAKE_REQUIRED_LIBRARIES)
if(COMMGAUGE_OPEN_MPI)
  set(launchers mpiexec.openmpi mpiexec)
else()
  set(launchers mpiexec.mpich mpiexec.hydra mpiexec)
endif()
get_filename_component(mpi_bin "${MPI_C_COMPILER}" DIRECTORY)
find_program(COMMGAUGE_MPIEXEC NAMES ${launchers} NAMES_PER_DIR HINTS "${mpi_bin}"
             DOC "The launcher of the MPI library that is linked")
if(NOT COMMGAUGE_MPIEXEC)
  set(COMMGAUGE_MPIEXEC mpiexec)
  message(WARNING "No mpiexec was found: measuring commands will need srun or another launcher")
endif()
message(STATUS "MPI: ${MPI_C_LIBRARIES}, launched by ${COMMGAUGE_MPIEXEC}")
