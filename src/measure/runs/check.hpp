// The stages of `check`, in their order and with their weights.
#pragma once

#include <optional>

#include "measure/job/gpu_choice.hpp"
#include "measure/runs/collective_stages.hpp"
#include "measure/runs/rechecks.hpp"

namespace commgauge {

struct CheckRequest {
  ScheduleOptions schedule;
  Method method;
  GpuRequest gpu;
  std::optional<double> budget_s;
  std::optional<double> soak_s;
  std::vector<Bytes> link_sizes;
  std::optional<Bytes> largest;       // of the collectives and copies
  bool requires_rate_across = false;  // else one rail is loaded, briefly, to describe the fabric

  // Rank 0 calls these, to learn what the results so far show.
  SuspectFinder find_suspects;
  SlowCollectiveFinder find_slow_collectives;
  std::function<std::vector<std::string>()> order_hosts;  // the sound ones, switch by switch
};

// The path of the GPU layers, or nothing, with a note that says why not. It throws, alike on every
// rank, only if the user asked for a GPU.
std::optional<Path> choose_gpu_layers(RankContext& context, const GpuRequest& request);

// Throws InputError if the path cannot run every stage.
void require_check_support(const CheckRequest& request, Path path);

void run_check(RankContext& context, const CheckRequest& request, std::optional<Path> gpu_path);

}  // namespace commgauge
