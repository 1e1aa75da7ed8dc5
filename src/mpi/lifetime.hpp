#pragma once

#include <mpi.h>

#include <chrono>
#include <thread>

namespace commgauge::mpi {

inline bool is_running() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

// On an abort, MPICH's launcher drops any output that it has not yet passed on.
inline void let_output_pass() { std::this_thread::sleep_for(std::chrono::milliseconds(300)); }

// Ends the whole job, if MPI is running and can. Otherwise it returns.
inline void abort(int exit_code) {
  if (!is_running()) return;
  let_output_pass();
  MPI_Abort(MPI_COMM_WORLD, exit_code);
}

}  // namespace commgauge::mpi
