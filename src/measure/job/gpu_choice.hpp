// Gives each rank its GPU.
#pragma once

#include <optional>

#include "measure/job/context.hpp"

namespace commgauge {

struct GpuRequest {
  std::optional<BackendKind> backend;
  std::optional<MemoryKind> memory;
  bool share = false;  // ranks may use the same GPU
  bool stage = false;  // MPI is not to see device pointers, even if it claims to take them

  // Whether the user asked for something that needs a GPU.
  [[nodiscard]] bool demands_gpu() const {
    return backend == BackendKind::nccl || memory.value_or(MemoryKind::host) != MemoryKind::host;
  }
};

// These throw alike on every rank: Unavailable if a driver, device or library is missing, and
// InputError if two ranks would share a GPU by accident.
void attach_gpus(RankContext& context, const GpuRequest& request);
void require_nccl(RankContext& context);

// Whether the ranks of a host are kept from each other's GPUs, once they have their own.
bool are_gpus_isolated(const RankContext& context);
inline constexpr std::string_view isolated_gpus =
    "each rank sees only its own GPU, as under --gpus-per-task, and so cannot use NVLink; ask for "
    "--gpus-per-node instead, or add --gres-flags=allow-task-sharing";

}  // namespace commgauge
