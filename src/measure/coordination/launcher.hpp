// What the environment says about how this process was launched.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace commgauge {

struct Launcher {
  std::string name;  // in words, such as "Slurm's srun"
  int rank = 0;
  std::optional<int> size;
  std::string job;       // the same on all ranks and different between launches, where known
  bool foreign = false;  // certain to give each process a world of its own
};

// Nothing if the process was started by hand. It works before join_job().
std::optional<Launcher> detect_launcher();

// Ends this rank, and so the job, from any thread and without a call into the library.
[[noreturn]] void exit_now(int exit_code);

// Why the processes that it started are not one job, and how to launch this build instead.
std::string wrong_launcher(const Launcher& launcher);

// The right launcher, with the flags that start `ranks` on this host alone.
std::vector<std::string> local_launcher(int ranks, bool bind_to_cores);
void prepare_local_environment();

}  // namespace commgauge
