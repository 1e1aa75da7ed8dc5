#include "host/settings.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "results/text.hpp"

namespace commgauge {
namespace {

constexpr std::array allowed{
    "NCCL_",        "UCX_", "UCC_",  "FI_",   "OMPI_MCA_", "MPICH_", "MPIR_CVAR_",
    "I_MPI_",       "MV2_", "PSM2_", "PSM3_", "HCOLL_",    "SHARP_", "CUDA_VISIBLE_DEVICES",
    "CUDA_DEVICE_", "GLOO_"};

// Launchers pass these to their ranks. They are addresses and job keys, not the user's choices.
constexpr std::array launcher_state{"OMPI_MCA_orte_",
                                    "OMPI_MCA_prte_",
                                    "OMPI_MCA_ess",
                                    "OMPI_MCA_pmix",
                                    "OMPI_MCA_plm",
                                    "OMPI_MCA_ras",
                                    "OMPI_MCA_initial_",
                                    "OMPI_MCA_num_",
                                    "OMPI_MCA_cpu_type",
                                    "OMPI_MCA_shmem_RUNTIME",
                                    "OMPI_MCA_mca_base_env_list",
                                    "OMPI_MCA_mpi_oversubscribe",
                                    "MPIR_CVAR_CH3_INTERFACE_HOSTNAME",
                                    "I_MPI_HYDRA_",
                                    "I_MPI_INFO_"};

constexpr std::array secret_words{"key",  "token", "secret",  "passw",  "passphrase", "pwd",
                                  "cred", "auth",  "private", "cookie", "signature",  "_pass"};

bool suggests_secret(std::string_view text) {
  std::string lower = lower_case(text);
  // InfiniBand's partition key is only the number of a partition.
  if (lower.ends_with("_pkey")) lower.resize(lower.rfind('_'));
  return std::ranges::any_of(
      secret_words, [&](const char* word) { return lower.find(word) != std::string::npos; });
}

}  // namespace

bool is_recorded_setting(std::string_view name) {
  const auto starts_name = [&](const char* prefix) { return name.starts_with(prefix); };
  return std::ranges::any_of(allowed, starts_name) &&
         std::ranges::none_of(launcher_state, starts_name) && !suggests_secret(name);
}

}  // namespace commgauge
