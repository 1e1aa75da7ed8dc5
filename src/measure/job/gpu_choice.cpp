#include "measure/job/gpu_choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "commgauge/error.hpp"
#include "gpu/no_device.hpp"

namespace commgauge {
namespace {

// If `step` fails on any rank, throws the first such error on every rank.
template <class Step>
void on_every_rank(const RankContext& context, Step step) {
  std::string problem;
  try {
    step();
  } catch (const std::runtime_error& error) {
    problem = fmt::format("{}: {}", context.roster.describe(context.rank()), error.what());
  }
  problem = context.first_problem(problem);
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

void settle_sharing(RankContext& context, const std::string& uuid, bool allowed) {
  const std::vector<std::string> uuids = context.control.all_gather(uuid);
  const auto sharers = find_sharers(uuids);
  if (!sharers) return;
  const auto [first, second] = *sharers;
  if (!allowed) {
    throw InputError(fmt::format(
        "ranks {} and {} on {} would use the same GPU ({}). Start one rank for each GPU (with "
        "Slurm: --ntasks-per-node=N --gpus-per-node=N), or pass --share-gpu",
        first, second, context.roster.host(second), uuids[static_cast<std::size_t>(second)]));
  }
  // NCCL refuses two ranks on one GPU of one host, so each rank poses as a host.
  setenv("NCCL_HOSTID", fmt::format("commgauge-rank-{}", context.rank()).c_str(), 0);
  context.recorder.note(
      "Several ranks share one GPU, so NCCL connects them through its network transport. The GPU "
      "rates show that the software works, and say nothing about the hardware.");
}

}  // namespace

// A cgroup numbers each task's one GPU alike. A mere CUDA_VISIBLE_DEVICES for each does no harm.
bool are_gpus_isolated(const RankContext& context) {
  const char* const chosen = std::getenv("CUDA_VISIBLE_DEVICES");
  const std::vector<std::string> views = context.control.all_gather(
      visible_gpus().size() == 1
          ? fmt::format("{}\n{}", context.self.gpu.value().uuid, chosen == nullptr ? "" : chosen)
          : "");
  const auto differ_in_gpu_alone = [&](int first, int second) {
    const std::string& one = views[static_cast<std::size_t>(first)];
    const std::string& other = views[static_cast<std::size_t>(second)];
    return !one.empty() && !other.empty() && one != other &&
           one.substr(one.find('\n')) == other.substr(other.find('\n'));
  };
  return std::ranges::any_of(context.roster.ranks_by_host(), [&](const std::vector<int>& local) {
    return local.size() > 1 && differ_in_gpu_alone(local[0], local[1]);
  });
}

void attach_gpus(RankContext& context, const GpuRequest& request) {
  if (context.gpu) return;
  context.watchdog.expect({"starting CUDA"});
  std::size_t index = 0;
  on_every_rank(context, [&] {
    try {
      const std::vector<GpuInfo> devices = visible_gpus();
      index = static_cast<std::size_t>(context.self.local_rank) % devices.size();
      context.self.gpu = devices[index];
      context.self.libraries["nvidia_driver"] = gpu_driver_version();
    } catch (const std::runtime_error& error) {
      context.self.no_gpu = error.what();
      context.self.driver_shows_no_gpu = dynamic_cast<const gpu::NoDevice*>(&error) != nullptr;
      throw;
    }
  });
  settle_sharing(context, context.self.gpu.value().uuid, request.share);
  std::shared_ptr<const gpu::Device> gpu;
  on_every_rank(context, [&] {
    try {
      gpu = open_gpu(static_cast<int>(index));
    } catch (const std::runtime_error& error) {
      context.self.no_gpu = error.what();
      throw;
    }
  });
  context.gpu = std::move(gpu);
}

void require_nccl(RankContext& context) {
  context.watchdog.expect({"loading NCCL"});
  on_every_rank(context, [&] { context.self.libraries["nccl"] = loaded_nccl_version(); });
  if (are_gpus_isolated(context))
    context.recorder.note(fmt::format("NCCL may fail: {}.", isolated_gpus));
}

}  // namespace commgauge
