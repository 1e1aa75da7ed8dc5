#include "analysis/cost/curve.hpp"

#include <algorithm>

#include "results/statistics.hpp"

namespace commgauge {
namespace {

// What a second launch differs by on a quiet cluster, where the data does not show more.
constexpr double least_spread = 0.03;
constexpr double uncertainty_per_doubling = 0.04;

}  // namespace

Curve::Curve(Shape shape, const std::map<Bytes, std::vector<const Record*>>& records)
    : shape_(shape) {
  for (const auto& [bytes, repeats] : records) {
    std::vector<double> times;
    for (const Record* record : repeats) times.push_back(record->time_us.value());
    std::ranges::sort(times);
    const Record& first = *repeats.front();
    const double own =
        first.details->time_low_us > 0 && first.details->time_high_us
            ? std::log(*first.details->time_high_us / first.details->time_low_us.value()) / 3
            : 0;
    sizes_.push_back(static_cast<double>(bytes));
    times_us_.push_back(quantile(times, 0.5));
    noise_.push_back(
        std::max({least_spread, own, std::log(quantile(times, 0.9) / quantile(times, 0.1)) / 2}));
  }
  latency_us_ = find_latency();
}

double Curve::on_line(std::size_t from, std::size_t to, double bytes) const {
  return std::lerp(times_us_[from], times_us_[to],
                   (bytes - sizes_[from]) / (sizes_[to] - sizes_[from]));
}

bool Curve::shows_latency() const { return sizes_[0] <= std::max(4096.0, 64.0 * shape_.ranks); }

double Curve::gap(double bytes) const {
  if (bytes > sizes_.back()) return std::log2(bytes / std::max(sizes_.back(), 1.0));
  return bytes < sizes_[0] && !shows_latency() ? std::log2(sizes_[0] / std::max(bytes, 1.0)) : 0;
}

double Curve::raggedness() const {
  double falls = 0;
  for (std::size_t i = 1; i < sizes_.size(); ++i)
    falls += std::clamp(std::log(times_us_[i - 1] / times_us_[i]), 0.0, 0.5);
  return falls / static_cast<double>(sizes_.size());
}

double Curve::find_latency() const {
  if (shows_latency()) {
    std::vector<double> small;
    for (std::size_t i = 0; i < std::min<std::size_t>(sizes_.size(), 3); ++i) {
      if (sizes_[i] <= 4 * sizes_[0]) small.push_back(times_us_[i]);
    }
    return median(small);
  }
  // A sweep of large sizes alone shows its latency only as an intercept.
  const double least_us = std::min(times_us_[0] / 2, 5.0);
  return std::clamp(sizes_.size() > 1 ? on_line(0, 1, 0) : 0, least_us, times_us_[0]);
}

// Where latency still rules the largest size, the slope is noise, and the mean rate is a bound.
double Curve::last_slope() const {
  const std::size_t last = sizes_.size() - 1;
  const double mean = times_us_[last] / std::max(sizes_[last], 4096.0);
  if (last == 0) return shows_latency() ? mean : mean * (1 - latency_us_ / times_us_[0]);
  std::size_t from = last - 1;
  while (from > 0 && sizes_[from] > sizes_[last] / 3.9) --from;
  const double slope = (times_us_[last] - times_us_[from]) / (sizes_[last] - sizes_[from]);
  return slope > 0 ? std::clamp(slope, mean / 10, mean) : mean;
}

double Curve::at(double bytes) const {
  if (bytes >= sizes_.back()) return times_us_.back() + last_slope() * (bytes - sizes_.back());
  if (bytes <= sizes_[0]) {
    return std::lerp(std::min(latency_us_, times_us_[0]), times_us_[0], bytes / sizes_[0]);
  }
  const auto above =
      static_cast<std::size_t>(std::ranges::lower_bound(sizes_, bytes) - sizes_.begin());
  return on_line(above - 1, above, bytes);
}

Guess Curve::guess(double bytes) const {
  const auto above =
      static_cast<std::size_t>(std::ranges::lower_bound(sizes_, bytes) - sizes_.begin());
  const std::size_t near = std::min(above, sizes_.size() - 1);
  Guess guess{at(bytes), noise_[near], noise_[near]};
  if (sizes_[near] == bytes) return guess;
  guess.basis = Basis::extrapolated;
  if (above == 0) {
    const double uncertainty = std::log(times_us_[0] / guess.us);
    guess.widen(least_spread + uncertainty / 4, least_spread + uncertainty / 2);
  } else if (above == sizes_.size()) {
    const double factor = bytes / std::max(sizes_.back(), 1.0);
    const double uncertainty = uncertainty_per_doubling * std::log2(factor);
    const double latency_share = std::min(latency_us_ / times_us_.back(), 1.0);
    guess.widen(uncertainty + latency_share * std::log(guess.us / times_us_.back()), uncertainty);
    guess.allow(std::max(times_us_.back() * bytes / std::max(sizes_.back(), 4096.0), guess.us));
    guess.down = std::min(guess.down, std::log(guess.us / times_us_.back()) + 2 * noise_[near]);
  } else {
    // If the protocol switches in between, the truth follows the line of one of the sides.
    guess.basis = Basis::interpolated;
    const auto [least, most] = std::minmax(times_us_[above - 1], times_us_[above]);
    if (above > 1) guess.allow(std::clamp(on_line(above - 2, above - 1, bytes), least, most));
    if (above + 1 < sizes_.size()) {
      guess.allow(std::clamp(on_line(above, above + 1, bytes), least, most));
    }
    const double gap = std::log2(std::min(bytes / sizes_[above - 1], sizes_[above] / bytes));
    guess.widen(uncertainty_per_doubling * gap, uncertainty_per_doubling * gap);
  }
  return guess;
}

}  // namespace commgauge
