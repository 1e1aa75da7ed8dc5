#include "measure/coordination/membership.hpp"

#include "measure/coordination/launcher.hpp"
#include "measure/coordination/mpi/mpi_control.hpp"
#include "mpi/library.hpp"
#include "mpi/lifetime.hpp"

namespace commgauge {

Membership join_job(bool wants_threads, bool may_use_gpus, Watchdog& watchdog) {
  watchdog.expect({"start-up (MPI_Init)"});
  const bool has_threads = mpi::initialize(wants_threads, may_use_gpus);
  return {mpi_world(), has_threads};
}

void leave_job(Watchdog& watchdog) {
  watchdog.expect({"shut-down (MPI_Finalize)"});
  mpi::finalize();
}

void abort_job(int exit_code) {
  mpi::abort(exit_code);
  exit_now(exit_code);
}

std::string own_host() { return mpi::processor_name(); }

Facts::value_type joining_library() { return {"mpi", mpi::library_version()}; }

}  // namespace commgauge
