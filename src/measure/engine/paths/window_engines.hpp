// put and get, which only MPI has. A build without it has no definitions of these.
#pragma once

#include "measure/engine/engine.hpp"

namespace commgauge {

inline bool runs_on_windows(const Task& task) {
  return has(task.op, trait::one_sided) && task.path.backend == BackendKind::mpi;
}

std::string why_unsupported_on_windows(const Task& task);

// Without `arenas`, the library allocates host memory.
std::unique_ptr<Engine> window_engine(const Control& pair, Path path, Heartbeat& heartbeat,
                                      const ArenaMaker& arenas = {});

}  // namespace commgauge
