// Starts ranks on this host when a measuring command is run without a launcher.
#pragma once

#include <optional>

#include "cli/flags/flags.hpp"

namespace commgauge::cli {

struct LocalLaunch {
  std::optional<int> ranks;
  bool wants_gpus = false;  // then the default is a rank for each GPU, not for each core
  int least_ranks = 2;
  BackendKind library = BackendKind::mpi;
};

// Returns the job's exit code.
int launch_locally(const CommandLine& line, const LocalLaunch& launch);

// For the ranks. A launcher's own exit code cannot tell a fault from its own failure, so under
// launch_locally the code travels by a file instead.
bool is_launched_locally();
void hand_over_exit_code(int code);

}  // namespace commgauge::cli
