#include "measure/engine/sampling.hpp"

#include <algorithm>
#include <cmath>

#include "measure/patterns/backend.hpp"
#include "results/numbers.hpp"

namespace commgauge {
namespace {

constexpr double wanted_precision = 0.02;
constexpr double widest_quiet_spread = 0.25;
constexpr double steady_batches = 9;

// As evenly as possible over the batches of one burst.
std::vector<std::size_t> split_into_batches(std::size_t steps) {
  const std::size_t batches = std::min(steps, most_batches);
  std::vector<std::size_t> split(batches);
  for (std::size_t i = 0; i < batches; ++i) split[i] = (steps + i) / batches;
  return split;
}

}  // namespace

std::size_t Progress::steps_for(double seconds) const {
  return static_cast<std::size_t>(
      std::clamp(seconds / std::max(step_s, 1e-9), 1.0, static_cast<double>(most_steps)));
}

double Progress::steadying_s() const {
  const auto batches = static_cast<double>(samples_us.size());
  if (batches == 0 || batches >= steady_batches) return 0;
  const double batch_s = static_cast<double>(iterations) / batches * step_s;
  return overhead_s + (steady_batches - batches + 0.5) * batch_s;
}

// Long beside the clock's cost, yet short enough that most batches escape the scheduler.
double batch_seconds(double visit_s) { return std::clamp(visit_s / 12, 50e-6, 2e-3); }

std::vector<std::size_t> plan_visit(const Progress& progress, const Effort& effort,
                                    double visit_s) {
  if (effort.soak) return {1};
  if (effort.iterations) {
    // Three passes where the count allows, and none so long that it would hide a hang.
    const std::uint64_t third = std::max<std::uint64_t>((*effort.iterations + 2) / 3, most_batches);
    const std::uint64_t longest =
        std::min(progress.steps_for(0.1) * most_batches, progress.steps_for(2) + most_batches - 1);
    return split_into_batches(std::min({*effort.iterations - progress.iterations, third, longest}));
  }
  const std::size_t steps = progress.steps_for(batch_seconds(visit_s));
  const double batch_s = std::max(static_cast<double>(steps) * progress.step_s, 1e-9);
  const double batches =
      std::clamp((visit_s - progress.overhead_s) / batch_s, 1.0, static_cast<double>(most_batches));
  return std::vector(static_cast<std::size_t>(batches), steps);
}

// A second pass shows a disturbance that outlasted the first. The scheduler's do not last this
// long.
int least_passes_in_a_row(const Progress& progress) {
  constexpr double long_pass_s = 0.1;
  return static_cast<double>(progress.iterations) * progress.step_s < long_pass_s ? 2 : 1;
}

std::optional<StopReason> reason_to_stop(const Progress& progress, const Effort& effort,
                                         int least_passes, double left_s) {
  if (progress.corrupt) return StopReason::unfinished;
  if (effort.iterations) {
    if (progress.iterations < *effort.iterations) return std::nullopt;
    return StopReason::count;
  }
  if (!effort.soak && progress.passes >= least_passes && !progress.samples_us.empty() &&
      is_precise(summarize(progress.samples_us), wanted_precision)) {
    return StopReason::converged;
  }
  if (progress.shortest_visit_s() > left_s) return StopReason::budget;
  return std::nullopt;
}

void set_times(Record& record, const Summary& time_us) {
  record.time_us = rounded_time(time_us.median);
  if (time_us.interval) {
    record.details.edit()->time_low_us = rounded_time(time_us.interval->low);
    record.details.edit()->time_high_us = rounded_time(time_us.interval->high);
  }
  record.method.edit()->statistic = Statistic::median_of_slowest;
  record.method.edit()->noisy =
      !is_precise(time_us, wanted_precision) || time_us.spread > widest_quiet_spread;
  record.details.edit()->spread = static_cast<float>(std::round(time_us.spread * 1e4) / 1e4);
  record.details.edit()->min_us = static_cast<float>(rounded_time(time_us.min));
  record.details.edit()->max_us = static_cast<float>(rounded_time(time_us.max));
}

// Six are more than any timing has, and keep files short.
double rounded_time(double time_us) { return rounded_to(time_us, 6); }

}  // namespace commgauge
