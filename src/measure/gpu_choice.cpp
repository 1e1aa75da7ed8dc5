#include "measure/gpu_choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "commgauge/error.hpp"
#include "mpi/library.hpp"

namespace commgauge {
namespace {

// If `step` fails on any rank, throws the first such error on every rank.
template <class Step>
void on_every_rank(const Job& job, Step step) {
  std::string problem;
  try {
    step();
  } catch (const std::runtime_error& error) {
    problem = fmt::format("{}: {}", job.roster.describe(job.rank()), error.what());
  }
  problem = job.first_problem(problem);
  if (!problem.empty()) throw Unavailable(problem);
}

// Device numbers mean nothing across ranks: under Slurm each task may see its own GPU as device 0.
std::optional<std::pair<int, int>> find_sharers(const std::vector<std::string>& uuids) {
  std::map<std::string_view, int> user_of;
  for (int rank = 0; const std::string& uuid : uuids) {
    const auto [first, is_new] = user_of.emplace(uuid, rank);
    if (!is_new) return std::pair{first->second, rank};
    ++rank;
  }
  return std::nullopt;
}

void settle_sharing(Job& job, const std::string& uuid, bool allowed) {
  const std::vector<std::string> uuids = job.control.all_gather(uuid);
  const auto sharers = find_sharers(uuids);
  if (!sharers) return;
  const auto [first, second] = *sharers;
  if (!allowed) {
    throw InputError(fmt::format(
        "ranks {} and {} on {} would use the same GPU ({}). Start one rank for each GPU (with "
        "Slurm: --ntasks-per-node=N --gpus-per-node=N), or pass --share-gpu",
        first, second, job.roster.host(second), uuids[static_cast<std::size_t>(second)]));
  }
  // NCCL refuses two ranks on one GPU of one host, so each rank poses as a host.
  setenv("NCCL_HOSTID", fmt::format("commgauge-rank-{}", job.rank()).c_str(), 0);
  job.recorder.note(
      "Ranks share a GPU, and NCCL links them by its network transport: the GPU "
      "figures test the software, not the hardware.");
}

}  // namespace

void attach_gpus(Job& job, const GpuRequest& request) {
  if (job.gpu) return;
  job.watchdog.expect({"starting CUDA"});
  std::size_t index = 0;
  on_every_rank(job, [&] {
    try {
      const std::vector<GpuInfo> devices = visible_gpus();
      index = static_cast<std::size_t>(job.self.local_rank) % devices.size();
      job.self.gpu = devices[index];
      job.self.libraries["nvidia_driver"] = gpu_driver_version();
    } catch (const std::runtime_error& error) {
      job.self.no_gpu = error.what();
      throw;
    }
  });
  settle_sharing(job, job.self.gpu.value().uuid, request.share);
  std::unique_ptr<Gpu> gpu;
  on_every_rank(job, [&] {
    try {
      gpu = open_gpu(static_cast<int>(index), job.watchdog);
    } catch (const std::runtime_error& error) {
      job.self.no_gpu = error.what();
      throw;
    }
  });
  job.gpu = std::move(gpu);
}

void require_nccl(Job& job) {
  job.watchdog.expect({"loading NCCL"});
  on_every_rank(job, [&] { job.self.libraries["nccl"] = loaded_nccl_version(); });
}

Path choose_path(Job& job, const GpuRequest& request) {
  if (!request.demands_gpu()) return {};
  attach_gpus(job, request);
  Path path{request.backend.value_or(BackendKind::mpi), request.memory.value_or(MemoryKind::cuda)};
  if (path.backend == BackendKind::nccl) {
    require_nccl(job);
  } else if (path.memory == MemoryKind::cuda) {
    const bool aware = Team::whole(job.control).max(mpi::is_cuda_aware() ? 0 : 1) == 0;
    if (!aware || request.stage) path.memory = MemoryKind::cuda_staged;
    if (!aware) {
      job.recorder.note(
          "This MPI is not CUDA-aware, so device memory was staged through pinned "
          "memory (cuda-staged).");
    } else if (!request.stage) {
      // A library can claim support and still crash on one transport.
      job.recorder.stage("handing MPI device pointers; if it crashes, pass --stage");
    }
  }
  return path;
}

}  // namespace commgauge
