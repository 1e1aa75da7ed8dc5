#include "measure/coordination/launcher.hpp"

#include <fmt/format.h>
#include <mpi.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <string_view>

#include "mpi/library.hpp"
#include "mpi/lifetime.hpp"
#include "mpi/simulation.hpp"
#include "results/numbers.hpp"

namespace commgauge {
namespace {

#ifdef OPEN_MPI
constexpr bool open_mpi = true;
#else
constexpr bool open_mpi = false;
#endif

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::optional<int> number(const char* name) {
  const std::optional<int> value = number_in<int>(variable(name));
  return value >= 0 ? value : std::nullopt;
}

std::string job_name() {
  std::string name;
  for (const char* part : {"PMIX_NAMESPACE", "SLURM_JOB_ID", "SLURM_STEP_ID"}) {
    name += variable(part);
  }
  return name;
}

// Open MPI 4 can be built with Slurm's own PMI. Without that it ends the process inside MPI_Init,
// so this asks the tool interface, which works before. Closing it again would crash some versions.
bool has_own_slurm_support() {
#ifdef OPEN_MPI
  int granted = 0;
  int index = 0;
  if (MPI_T_init_thread(MPI_THREAD_SINGLE, &granted) != MPI_SUCCESS) return true;
  for (const char* part : {"opal_pmix_s1", "opal_pmix_s2", "opal_pmix_cray"}) {
    if (MPI_T_category_get_index(part, &index) == MPI_SUCCESS) return true;
  }
#endif
  return false;
}

Launcher launcher_of(const char* name, const char* rank, const char* size, bool foreign) {
  return {name, number(rank).value_or(0), number(size), job_name(), foreign};
}

}  // namespace

// The innermost launcher comes first: mpirun inside a Slurm job inherits Slurm's variables.
// SLURM_NTASKS is no sign of a launch, since a batch script has it too.
std::optional<Launcher> detect_launcher() {
  if (mpi::simulated) return Launcher{.name = "smpirun"};
  const bool pmix = number("PMIX_RANK").has_value();
  const bool pmi = number("PMI_RANK").has_value();
  if (number("OMPI_COMM_WORLD_SIZE")) {
    return launcher_of("Open MPI's mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", false);
  }
  if (number("MPI_LOCALNRANKS") || (number("PMI_SIZE") && !number("SLURM_STEP_NUM_TASKS"))) {
    return launcher_of("MPICH's mpiexec", "PMI_RANK", "PMI_SIZE", open_mpi && !pmix);
  }
  if (number("SLURM_STEP_NUM_TASKS")) {
    return launcher_of("Slurm's srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS",
                       open_mpi && !pmix && !has_own_slurm_support());
  }
  if (pmix || pmi)
    return launcher_of("a launcher", pmix ? "PMIX_RANK" : "PMI_RANK", "PMI_SIZE", false);
  if (number("WORLD_SIZE")) return launcher_of("torchrun", "RANK", "WORLD_SIZE", true);
  return std::nullopt;
}

// MPICH's mpiexec kills the other ranks, and often gives their signal as its exit code. It takes
// the code from the request that MPI_Abort would make.
void exit_now(int exit_code) {
  const std::optional<int> launcher = number("PMI_FD");
  if (exit_code != 0 && launcher && number("MPI_LOCALNRANKS")) {
    mpi::let_output_pass();
    const std::string request = "cmd=abort exitcode=" + std::to_string(exit_code) + '\n';
    send(*launcher, request.data(), request.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  }
  _exit(exit_code);
}

std::string wrong_launcher(const Launcher& launcher) {
  return fmt::format(
      "wrong launcher: {} started {} processes, but they cannot join one MPI world, so nothing "
      "would be communicated. This program was built against {}. Launch it with {}, or with srun "
      "--mpi={}",
      launcher.name, launcher.size.value_or(launcher.rank + 1), mpi::library_version(),
      COMMGAUGE_MPIEXEC, open_mpi ? "pmix" : "pmi2");
}

std::vector<std::string> local_launcher(int ranks, bool bind_to_cores) {
  std::vector<std::string> words{COMMGAUGE_MPIEXEC, "-n", std::to_string(ranks)};
#ifdef OPEN_MPI
  words.insert(words.end(), {"--oversubscribe", "--bind-to", bind_to_cores ? "core" : "none"});
#elif defined(MPICH_VERSION)
  words.insert(words.end(), {"-launcher", "fork", "-hosts", "localhost", "-bind-to",
                             bind_to_cores ? "core" : "none"});
#else
  static_cast<void>(bind_to_cores);
#endif
  return words;
}

void prepare_local_environment() {
  if (!open_mpi) return;
  // Root is allowed, Slurm's other nodes are left alone, and no ssh is needed.
  for (const auto& [name, value] : {std::pair{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                                    {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                                    {"OMPI_MCA_ras", "^slurm"},
                                    {"PRTE_MCA_ras", "^slurm"},
                                    {"OMPI_MCA_plm", "^slurm"},
                                    {"PRTE_MCA_plm", "^slurm"},
                                    {"OMPI_MCA_plm_rsh_agent", "false"},
                                    {"PRTE_MCA_plm_ssh_agent", "false"}}) {
    setenv(name, value, 0);
  }
}

}  // namespace commgauge
