// Control on MPI. It uses the PMPI names, so that a profiler or fault injector sees the measured
// traffic alone.
#pragma once

#include <mpi.h>

#include "measure/coordination/control.hpp"

namespace commgauge {

std::unique_ptr<Control> mpi_world();

// For the MPI back end. `control` must descend from mpi_world().
MPI_Comm communicator_of(const Control& control);

}  // namespace commgauge
