#include "analysis/diagnose/model/speed_levels.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>
#include <utility>

#include "analysis/matrix/model_parameters.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

// Fewer speeds cannot tell their own noise.
constexpr std::size_t least_speeds_for_noise = 12;
constexpr double level_reach = 3;  // in standard deviations, each way

constexpr double bins_per_deviation = 4;

// Keeps as many as show all that they do. Returns the share that it kept.
double keep_a_sample(Speeds& speeds) {
  constexpr std::size_t most = 1U << 15U;
  const std::size_t count = speeds.size();
  if (count <= most) return 1;
  // An even stride could fall in step with the leaves.
  const std::size_t stride = count / most + 1;
  for (std::size_t i = 0; i < count / stride; ++i)
    speeds[i] = speeds[i * stride + (i * 2654435761U >> 12U) % stride];
  speeds.resize(count / stride);
  return 1 / static_cast<double>(stride);
}

// The speed that so many reach.
double sort_and_pick(Speeds& speeds, std::size_t support) {
  const double kept = keep_a_sample(speeds);
  std::ranges::sort(speeds);
  const auto rank = static_cast<std::size_t>(kept * static_cast<double>(support));
  return speeds[speeds.size() - std::clamp<std::size_t>(rank, 1, speeds.size())];
}

// Moves a level until it holds all the sorted speeds around it. With `noise_if_few`, it also
// widens.
SpeedLevel settle_level(const Speeds& sorted, SpeedLevel level,
                        std::optional<double> noise_if_few) {
  for (int step = 0; step < 30; ++step) {
    const std::vector<double> near(
        std::ranges::lower_bound(sorted, level.speed - level_reach * level.noise),
        std::ranges::upper_bound(sorted, level.speed + level_reach * level.noise));
    SpeedLevel next{quantile(near, 0.5), level.noise, near.size()};
    if (noise_if_few) {
      // A bump in the tail of a wider level has as many just below it.
      const auto below =
          std::ranges::lower_bound(sorted, level.speed - level_reach * level.noise) -
          std::ranges::lower_bound(sorted, level.speed - 2 * level_reach * level.noise);
      const bool is_unsure =
          near.size() < least_speeds_for_noise || (near.size() < 100 && below > std::ssize(near));
      const double least = is_unsure ? *noise_if_few : 0;
      next.noise = std::max({robust_deviation(near), least, parameters.noise.least});
    }
    const bool is_settled = next.count == level.count;
    level = next;
    if (is_settled) break;
  }
  return level;
}

double normal_density(double deviations) {
  return std::exp(-deviations * deviations / 2) / std::sqrt(2 * std::numbers::pi);
}

}  // namespace

double rough_noise(Speeds speeds) {
  if (2 * speeds.size() < least_speeds_for_noise) return parameters.noise.least;
  keep_a_sample(speeds);
  std::ranges::sort(speeds);
  // The narrowest range that holds a quarter of them lies in the fullest level.
  const std::size_t span =
      std::max(speeds.size() / 4, std::min(speeds.size(), least_speeds_for_noise) / 2 - 1);
  std::size_t first = 0;
  for (std::size_t i = 0; i + span < speeds.size(); ++i) {
    if (speeds[i + span] - speeds[i] < speeds[first + span] - speeds[first]) first = i;
  }
  const double width =
      std::max<double>(speeds[first + span] - speeds[first], parameters.noise.least);
  return settle_level(speeds, {speeds[first + span / 2], 1.5 * width}, width).noise;
}

SpeedLevel top_level(Speeds speeds, std::size_t support, double guess) {
  constexpr double usual_noise = 0.03;
  const double anchor = sort_and_pick(speeds, support);
  return settle_level(speeds, {anchor, std::min(guess, usual_noise)}, guess);
}

double top_speed(Speeds speeds, std::size_t support, double noise) {
  const double anchor = sort_and_pick(speeds, support);
  return settle_level(speeds, {anchor, noise}, std::nullopt).speed;
}

SpeedLevel ceiling_of(Speeds speeds, double noise) {
  SpeedLevel level{std::ranges::max(speeds), noise};
  for (int step = 0; step < 3; ++step) {
    const auto rest = std::ranges::partition(
        speeds, [&](float speed) { return speed >= level.speed - level_reach * noise; });
    const auto count = rest.begin() - speeds.begin();
    level.count = static_cast<std::size_t>(count);
    level.speed = std::accumulate(speeds.begin(), rest.begin(), 0.0) / static_cast<double>(count);
  }
  return level;
}

double quantile_of(Speeds speeds, double fraction) {
  keep_a_sample(speeds);
  const auto at = speeds.begin() + std::lround(fraction * static_cast<double>(speeds.size() - 1));
  std::ranges::nth_element(speeds, at);
  return *at;
}

double mean_of(const Speeds& speeds) {
  return std::accumulate(speeds.begin(), speeds.end(), 0.0) / static_cast<double>(speeds.size());
}

SpeedDensity::SpeedDensity(double noise)
    : noise_(noise),
      density_(
          static_cast<std::size_t>((fastest_speed - slowest_speed) / noise * bins_per_deviation) +
          1),
      above_(density_.size()) {}

std::size_t SpeedDensity::bin_of(double speed) const {
  const double bin = (speed - slowest_speed) / noise_ * bins_per_deviation + 0.5;
  return static_cast<std::size_t>(std::clamp(bin, 0.0, static_cast<double>(density_.size() - 1)));
}

void SpeedDensity::add(double speed) {
  ++density_[bin_of(speed)];
  ++count_;
}

void SpeedDensity::settle(const SpeedDensity* prior) {
  constexpr double outlier_range = 2;
  constexpr int reach = 10;     // bins
  constexpr double blur = 0.7;  // standard deviations
  const std::vector<double> counts = std::exchange(density_, std::vector<double>(density_.size()));
  for (std::size_t bin = reach; bin + reach < counts.size(); ++bin) {
    for (int step = -reach; step <= reach && counts[bin] > 0; ++step) {
      density_[bin - reach + static_cast<std::size_t>(step + reach)] +=
          counts[bin] * normal_density(step / bins_per_deviation / blur) / (blur * noise_);
    }
  }
  double above = 0;
  for (std::size_t bin = counts.size(); bin-- > 0;) {
    const double seen = prior == nullptr ? density_[bin] / std::max(count_, 1.0)
                                         : (density_[bin] + prior->density_[bin]) / (count_ + 1);
    const double share = seen * noise_ / bins_per_deviation;
    above_[bin] = std::min(above + share / 2, 1.0);
    above += share;
    density_[bin] = std::max(seen, parameters.noise.outliers / outlier_range);
  }
}

double SpeedDensity::under_cap(double speed, double cap) const {
  const double deviations = (speed - cap) / noise_;
  return at(speed) * std::erfc(deviations / std::numbers::sqrt2) / 2 +
         share_above(cap) * normal_density(deviations) / noise_;
}

}  // namespace commgauge
