// The stages of `check`, and their shares of its budget.
#pragma once

#include <optional>

#include "measure/gpu_choice.hpp"
#include "measure/rechecks.hpp"

namespace commgauge {

struct CheckRequest {
  ScheduleOptions schedule;
  Method method;
  GpuRequest gpu;
  std::optional<double> budget_s;
  std::optional<double> soak_s;
  std::vector<Bytes> link_sizes;
  std::optional<Bytes> largest;  // of the collectives
  SuspectFinder find_suspects;
};

// The path of the GPU layers, or nothing, with a note that says why not. It throws, alike on every
// rank, only if the user asked for a GPU.
std::optional<Path> choose_gpu_layers(Job& job, const GpuRequest& request);

void run_check(Job& job, const CheckRequest& request, std::optional<Path> gpu_path);

}  // namespace commgauge
