// What the environment says about how this process was launched.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace commgauge::mpi {

struct Launch {
  std::string launcher;  // in words, such as "Slurm's srun"
  int rank = 0;
  std::optional<int> size;
  std::string job;       // the same on all ranks and different between launches, where known
  bool foreign = false;  // certain to give each process a world of its own
};

// Nothing if the process was started by hand. It works before MPI_Init.
std::optional<Launch> detect_launch();

// Ends this rank, and so the job, from any thread and without a call into MPI.
[[noreturn]] void exit_now(int exit_code);

// How to launch the library that this program was built against.
std::string launch_advice();

// The launcher of that library, with the flags that start `ranks` on this host alone.
std::vector<std::string> local_launcher(int ranks, bool bind_to_cores);
void prepare_local_environment();

}  // namespace commgauge::mpi
