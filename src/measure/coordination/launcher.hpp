// What the environment says about how this process was launched.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace commgauge {

struct Launcher {
  // `variables` is torchrun, or whatever else sets RANK and WORLD_SIZE.
  enum class Kind : std::uint8_t { open_mpi, hydra, slurm, other_mpi, variables };

  Kind kind = Kind::other_mpi;
  std::string name;  // in words, such as "Slurm's srun"
  int rank = 0;
  std::optional<int> size;
  int local_rank = 0;  // where it says
  std::string job;     // the same on all ranks and different between launches, where known

  // Whether its variables may be those of a whole pod, which a shell in it has too.
  bool may_be_inherited = false;

  // Whether no rank before this one writes to the same log. Each pod has its own.
  [[nodiscard]] bool opens_its_log() const {
    return rank == 0 || (kind == Kind::variables && local_rank == 0);
  }
};

// Which launcher counts where an MPI launcher's variables and torchrun's are both set.
enum class Preferred : std::uint8_t { innermost, mpi, variables };

// Nothing if the process was started by hand.
std::optional<Launcher> detect_launcher(Preferred preferred = Preferred::innermost);

// Itself, and not only its variables.
bool is_under_torchrun();

// Empty, or nothing, if it is not set.
std::string_view variable(const char* name);
std::optional<int> count_variable(const char* name);

}  // namespace commgauge
