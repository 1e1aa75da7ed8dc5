#pragma once

namespace commgauge::mpi {

// Under SimGrid every rank is a coroutine of one process, and only MPI's clock is simulated. The
// real machine's threads, sleeps and devices say nothing about the cluster.
#ifdef COMMGAUGE_SIMULATED
inline constexpr bool simulated = true;
#else
inline constexpr bool simulated = false;
#endif

}  // namespace commgauge::mpi
