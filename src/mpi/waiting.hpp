#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

#include "mpi/error.hpp"
#include "mpi/simulation.hpp"

namespace commgauge::mpi {

// Gives way for a time that is small beside the wait so far. MPI itself spins, which would take the
// core from a rank that is being timed.
inline void pause_after(double waited_s) {
  if (simulated) return;
  if (waited_s < 2e-3) return std::this_thread::yield();
  std::this_thread::sleep_for(std::chrono::duration<double>(std::min(waited_s / 64, 250e-6)));
}

inline bool is_done(MPI_Request& request) {
  int done = 0;
  COMMGAUGE_MPI(PMPI_Test, &request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

inline void wait_politely(MPI_Request& request) {
  if (simulated) return COMMGAUGE_MPI(PMPI_Wait, &request, MPI_STATUS_IGNORE);
  const double start_s = MPI_Wtime();
  while (!is_done(request)) pause_after(MPI_Wtime() - start_s);
}

}  // namespace commgauge::mpi
