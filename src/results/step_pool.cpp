#include "results/step_pool.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace commgauge {

void StepPool::add_visit(std::vector<float> times) {
  constexpr std::size_t most_kept = 1000;
  if (times.empty()) return;
  steps_ += times.size();
  sum_of_means_ += std::reduce(times.begin(), times.end(), 0.0) / static_cast<double>(times.size());
  std::ranges::sort(times);
  std::vector<float>& kept = visits_.emplace_back(std::min(times.size(), most_kept));
  for (std::size_t i = 0; i < kept.size(); ++i)
    kept[i] = times[(2 * i + 1) * times.size() / (2 * kept.size())];
}

// Woodruff's interval: that of the share of steps below the value, read back as times.
StepPool::Quantile StepPool::quantile_at(double fraction) const {
  const double count = visits();
  std::vector<std::pair<float, double>> points;
  for (const std::vector<float>& visit : visits_) {
    for (const float time : visit)
      points.emplace_back(time, 1 / count / static_cast<double>(visit.size()));
  }
  std::ranges::sort(points);
  const auto time_at = [&](double share) -> double {
    for (const auto& [time, weight] : points) {
      share -= weight;
      if (share < 1e-12) return time;
    }
    return points.back().first;
  };
  // Where the fraction falls just between two steps, both count.
  const double value = (time_at(fraction) + time_at(fraction + 1e-9)) / 2;
  const auto steps = static_cast<double>(steps_);
  if (count < 2 || steps * std::min(fraction, 1 - fraction) < 3) return {value, std::nullopt};

  std::vector<double> shares;
  for (const std::vector<float>& visit : visits_) {
    shares.push_back(static_cast<double>(std::ranges::upper_bound(visit, value) - visit.begin()) /
                     static_cast<double>(visit.size()));
  }
  const double usual = std::reduce(shares.begin(), shares.end()) / count;
  double squares = 0;
  for (const double share : shares) squares += (share - usual) * (share - usual);
  const double variance =
      std::max(squares / (count - 1) / count, fraction * (1 - fraction) / steps);
  const double margin = t_exceeded_with(0.025, count - 1) * std::sqrt(variance);
  return {value, Interval{time_at(fraction - margin), time_at(fraction + margin)}};
}

}  // namespace commgauge
