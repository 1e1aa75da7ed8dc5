#include "measure/sampling.hpp"

#include <algorithm>

#include "measure/backend.hpp"

namespace commgauge {

// Long beside the clock's cost, yet short enough that most batches escape the scheduler.
double batch_seconds(double visit_s) { return std::clamp(visit_s / 12, 50e-6, 2e-3); }

std::vector<std::size_t> split_into_batches(std::size_t steps) {
  const std::size_t batches = std::min(steps, most_batches);
  std::vector<std::size_t> split(batches);
  for (std::size_t i = 0; i < batches; ++i) split[i] = (steps + i) / batches;
  return split;
}

std::vector<std::size_t> plan_visit(const Trial& trial, const Effort& effort, double visit_s) {
  if (effort.soak) return {1};
  if (effort.iterations) {
    // Three passes where the count allows, and none so long that it would hide a hang.
    const std::uint64_t third = std::max<std::uint64_t>((*effort.iterations + 2) / 3, most_batches);
    const std::uint64_t longest =
        std::min(trial.steps_for(0.1) * most_batches, trial.steps_for(2) + most_batches - 1);
    return split_into_batches(std::min({*effort.iterations - trial.iterations(), third, longest}));
  }
  const std::size_t steps = trial.steps_for(batch_seconds(visit_s));
  const double batch_s = std::max(static_cast<double>(steps) * trial.step_s(), 1e-9);
  const double batches =
      std::clamp((visit_s - trial.overhead_s()) / batch_s, 1.0, static_cast<double>(most_batches));
  return std::vector(static_cast<std::size_t>(batches), steps);
}

double shortest_visit_s(const Trial& trial) { return trial.overhead_s() + trial.step_s(); }

std::optional<StopReason> reason_to_stop(const Trial& trial, const Effort& effort,
                                         int least_passes) {
  if (trial.is_corrupt()) return StopReason::unfinished;
  if (effort.iterations) {
    if (trial.iterations() >= *effort.iterations) return StopReason::count;
  } else if (!effort.soak && trial.passes() >= least_passes && trial.is_precise()) {
    return StopReason::converged;
  }
  return std::nullopt;
}

Outcome sample_until(Trial& trial, const Site& site, const Effort& effort, double budget_s) {
  const double deadline_s = site.elapsed_s() + budget_s;
  for (double left_s = budget_s; !trial.is_corrupt();) {
    trial.sample(plan_visit(trial, effort, left_s));
    if (const auto reason = reason_to_stop(trial, effort, 2)) return trial.outcome(*reason);
    left_s = deadline_s - site.elapsed_s();
    if (!effort.iterations && shortest_visit_s(trial) > left_s) break;
  }
  return trial.outcome(StopReason::budget);
}

}  // namespace commgauge
