#include "measure/coordination/clock.hpp"

#include "mpi/waiting.hpp"

namespace commgauge {

bool is_simulated() { return mpi::simulated; }

double now_s() {
  if (mpi::simulated) return MPI_Wtime();
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void sleep_for(double seconds) { mpi::sleep_for(seconds); }

void pause_after(double waited_s) { mpi::pause_after(waited_s); }

}  // namespace commgauge
