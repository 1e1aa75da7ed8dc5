#include "analysis/plan/score.hpp"

#include <algorithm>
#include <cmath>

#include "results/statistics.hpp"

namespace commgauge {
namespace {

constexpr std::size_t least_ranked = 5;

struct Timed {
  double measured = 0;
  double predicted = 0;
  bool fits = false;
};

// Spearman's. Equal times are too rare to need shared ranks.
double rank_correlation_of(std::vector<Timed> runs) {
  std::ranges::sort(runs, {}, &Timed::measured);
  for (double rank = 0; Timed & run : runs) run.measured = rank++;
  std::ranges::sort(runs, {}, &Timed::predicted);
  double squares = 0;
  for (double rank = 0; const Timed& run : runs) squares += std::pow(run.measured - rank++, 2);
  const auto count = static_cast<double>(runs.size());
  return 1 - 6 * squares / (count * (count * count - 1));
}

// A plan offers only what it takes to fit.
double top_three_of(std::vector<Timed> runs) {
  std::ranges::sort(runs, {}, [](const Timed& run) { return std::pair(!run.fits, run.predicted); });
  return std::ranges::min(std::span(runs).first(3), {}, &Timed::measured).measured /
         std::ranges::min(runs, {}, &Timed::measured).measured;
}

std::optional<double> statistic_of(const std::vector<double>& values, double fraction) {
  return values.empty() ? std::nullopt : std::optional(order_statistic(values, fraction));
}

std::optional<double> share_of(std::size_t part, std::size_t whole) {
  return whole == 0 ? std::nullopt
                    : std::optional(static_cast<double>(part) / static_cast<double>(whole));
}

}  // namespace

Score score_of(std::span<const TrainingRun> runs, std::span<const LayoutEstimate> estimates) {
  std::vector<double> errors;
  std::vector<double> memory_errors;
  std::map<std::tuple<int, int, int, int, std::string_view, int, int, int>, std::vector<Timed>>
      jobs;
  std::size_t in_range = 0;
  std::size_t judged = 0;
  std::size_t right = 0;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const TrainingRun& run = runs[i];
    const auto& [layout, time, memory, split] = estimates[i];
    if (run.status) ++judged;
    if (run.status && memory.fits() == (run.status == RunStatus::ok)) ++right;
    if (run.memory_GB) memory_errors.push_back(std::abs(memory.total() / 1e9 / *run.memory_GB - 1));
    if (!run.step_s) continue;
    const double us = *run.step_s * 1e6;
    errors.push_back(std::abs(time.total_us / us - 1));
    if (us >= time.low_us && us <= time.high_us) ++in_range;
    const TrainingJob& job = run.job;
    jobs[{job.model.layers, job.model.hidden, job.model.ffn, job.model.vocab, job.gpu.name,
          job.gpus(), job.seq, job.global_batch}]
        .push_back({us, time.total_us, memory.fits()});
  }
  std::vector<double> correlations;
  std::vector<double> picks;
  for (const auto& [job, timed] : jobs) {
    if (timed.size() < least_ranked) continue;
    correlations.push_back(rank_correlation_of(timed));
    picks.push_back(top_three_of(timed));
  }
  return {errors.size(),
          statistic_of(errors, 0.5),
          statistic_of(errors, 0.9),
          share_of(in_range, errors.size()),
          statistic_of(correlations, 0.5),
          statistic_of(picks, 1),
          share_of(right, judged),
          statistic_of(memory_errors, 0.5)};
}

}  // namespace commgauge
