// Which launchers can start the MPI that is linked.
#include <fmt/format.h>
#include <mpi.h>

#include <cstdlib>

#include "measure/coordination/local_mpiexec.hpp"
#include "measure/coordination/membership.hpp"
#include "mpi/library.hpp"

namespace commgauge {
namespace {

#ifdef OPEN_MPI
constexpr bool open_mpi = true;
#else
constexpr bool open_mpi = false;
#endif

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

}  // namespace

bool is_foreign_to_mpi(const Launcher& launcher) {
  using Kind = Launcher::Kind;
  if (launcher.kind == Kind::variables) return true;
  if (!open_mpi || count_variable("PMIX_RANK")) return false;
  return launcher.kind == Kind::hydra || (launcher.kind == Kind::slurm && !has_own_slurm_support());
}

std::string wrong_launcher(const Launcher& launcher) {
  const bool suits_gloo =
      launcher.kind == Launcher::Kind::slurm || launcher.kind == Launcher::Kind::variables;
  return fmt::format(
      "wrong launcher: {} started {} processes, but it does not match this MPI library, so they "
      "cannot find each other. This program was built against {}. Launch it with {}, or with srun "
      "--mpi={}{}",
      launcher.name, launcher.size.value_or(launcher.rank + 1), mpi::library_version(),
      COMMGAUGE_MPIEXEC, open_mpi ? "pmix" : "pmi2",
      suits_gloo && has_gloo() ? ". To do without MPI and measure TCP, give --backend gloo" : "");
}

std::vector<std::string> local_mpi_launcher(int ranks, bool bind_to_cores) {
  if (!open_mpi) return local_mpiexec(COMMGAUGE_MPIEXEC, ranks, bind_to_cores);
  return {COMMGAUGE_MPIEXEC, "-n",        std::to_string(ranks),
          "--oversubscribe", "--bind-to", bind_to_cores ? "core" : "none"};
}

void prepare_local_mpi_environment() {
  unsetenv("RANK");  // which would pass for torchrun's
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
