#include "measure/coordination/clock.hpp"

#include <mpi.h>
#include <simgrid/actor.h>

namespace commgauge {

bool is_simulated() { return true; }

double now_s() { return MPI_Wtime(); }

void sleep_for(double seconds) { sg_actor_sleep_for(seconds); }

void stay_busy_for(double seconds) { sleep_for(seconds); }

void pause_after(double /*waited_s*/) {}

}  // namespace commgauge
