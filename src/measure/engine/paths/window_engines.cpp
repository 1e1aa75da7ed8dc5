#include "measure/engine/paths/window_engines.hpp"

#include "measure/engine/paths/timed_loop.hpp"

#ifdef COMMGAUGE_HAVE_MPI
#include "measure/backends/mpi/window_backend.hpp"
#endif

namespace commgauge {

#ifdef COMMGAUGE_HAVE_MPI
std::string why_unsupported_on_windows(const Task& task) {
  return EngineFor<WindowBackend>::why_unsupported(task);
}

std::unique_ptr<Engine> window_engine(const Control& pair, Path path, Heartbeat& heartbeat,
                                      const ArenaMaker& arenas) {
  const auto lender = std::make_shared<Lender>(pair);
  const ArenaMaker lent = arenas ? lender->lending(arenas) : lender->own_arenas(heartbeat);
  return std::make_unique<EngineFor<WindowBackend>>(Workspace(lent, lent), path, heartbeat, lender);
}
#else
std::string why_unsupported_on_windows(const Task& /*task*/) { return "this build has no MPI"; }

std::unique_ptr<Engine> window_engine(const Control& /*pair*/, Path /*path*/,
                                      Heartbeat& /*heartbeat*/, const ArenaMaker& /*arenas*/) {
  throw std::logic_error("this build has no MPI");
}
#endif

}  // namespace commgauge
