// Starting, ending and questioning the MPI library.
#pragma once

#include <string>

namespace commgauge::mpi {

// Returns whether MPI_THREAD_MULTIPLE was granted.
bool initialize(bool thread_multiple, bool has_busy_threads);
void finalize();

// Such as "Open MPI v4.1.4". It works before initialisation.
std::string library_version();

std::string processor_name();

// MPICH 4.0 crashes in a blocking in-place MPI_Reduce to any root but the first.
bool reduces_in_place_to_any_root();

// Whether the loaded library takes CUDA device pointers. Ask after initialisation.
bool is_cuda_aware();

}  // namespace commgauge::mpi
