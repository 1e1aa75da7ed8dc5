#include "results/statistics.hpp"

#include <algorithm>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <stdexcept>

namespace commgauge {
namespace {

// The number of samples below the median is Binomial(n, 1/2) whatever their distribution, so two
// order statistics bound it.
std::optional<Interval> median_interval(std::span<const double> sorted) {
  const std::size_t count = sorted.size();
  const boost::math::binomial below(static_cast<double>(count), 0.5);
  if (cdf(below, 0) > 0.025) return std::nullopt;
  const auto outside = static_cast<std::size_t>(boost::math::quantile(below, 0.025));
  return Interval{sorted[outside], sorted[count - 1 - outside]};
}

double select_in_place(std::span<double> samples, double fraction) {
  if (samples.empty()) throw std::invalid_argument("a quantile needs at least one sample");
  const auto place =
      samples.begin() + std::lround(fraction * static_cast<double>(samples.size() - 1));
  std::ranges::nth_element(samples, place);
  return *place;
}

}  // namespace

double quantile(std::span<const double> sorted, double fraction) {
  if (sorted.empty()) throw std::invalid_argument("a quantile needs at least one sample");
  const double place = fraction * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const std::size_t above = std::min(below + 1, sorted.size() - 1);
  return std::lerp(sorted[below], sorted[above], place - static_cast<double>(below));
}

double median(std::vector<double> samples) {
  // Only the middle needs to be in order.
  const auto upper = samples.begin() + std::ssize(samples) / 2;
  std::ranges::nth_element(samples, upper);
  if (samples.size() > 1) std::iter_swap(upper - 1, std::max_element(samples.begin(), upper));
  return quantile(samples, 0.5);
}

Summary summarize(std::vector<double> samples) {
  std::ranges::sort(samples);
  const double middle = quantile(samples, 0.5);
  const double quartile_range = quantile(samples, 0.75) - quantile(samples, 0.25);
  return {.median = middle,
          .interval = median_interval(samples),
          .min = samples.front(),
          .max = samples.back(),
          .spread = middle > 0 ? quartile_range / middle : 0};
}

double order_statistic(std::vector<double> samples, double fraction) {
  return select_in_place(samples, fraction);
}

double robust_deviation(std::vector<double> samples) {
  const double middle = select_in_place(samples, 0.5);
  for (double& sample : samples) sample = std::abs(sample - middle);
  return 1.4826 * select_in_place(samples, 0.5);
}

double chance_of_at_least(std::size_t hits, std::size_t tries, double chance) {
  if (hits == 0) return 1;
  const boost::math::binomial count(static_cast<double>(tries), std::clamp(chance, 0.0, 1.0));
  return cdf(complement(count, static_cast<double>(hits - 1)));
}

double t_exceeded_with(double chance, double degrees_of_freedom) {
  return boost::math::quantile(
      boost::math::complement(boost::math::students_t(degrees_of_freedom), chance));
}

bool is_precise(const Summary& summary, double fraction) {
  return summary.interval && summary.interval->low >= summary.median * (1 - fraction) &&
         summary.interval->high <= summary.median * (1 + fraction);
}

}  // namespace commgauge
