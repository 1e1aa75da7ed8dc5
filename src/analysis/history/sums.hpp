// Steps and slopes by least squares, over any stretch of a series in constant time each.
#pragma once

#include <algorithm>
#include <array>

#include "analysis/history/change_points.hpp"

namespace commgauge {

class Sums {
 public:
  explicit Sums(std::span<const double> values) : sums_(1) {
    for (const double value : values) {
      const auto [plain, squared, weighted] = sums_.back();
      sums_.push_back(
          {plain + value, squared + value * value, weighted + value * real(sums_.size() - 1)});
    }
  }

  [[nodiscard]] double sum(std::size_t from, std::size_t to, std::size_t kind = 0) const {
    return sums_[to].at(kind) - sums_[from].at(kind);
  }
  [[nodiscard]] double mean(std::size_t from, std::size_t to) const {
    return sum(from, to) / real(to - from);
  }
  [[nodiscard]] double squares(std::size_t from, std::size_t to) const {
    return std::max(sum(from, to, 1) - sum(from, to) * mean(from, to), 0.0);
  }

  // The best fit of two levels, joined by a slope from `at - 1` to `until`. Its strength is in
  // units of the figures.
  [[nodiscard]] Move fit(std::size_t from, std::size_t at, std::size_t until,
                         std::size_t to) const {
    const double steps = real(until - at + 1);
    const double total = (steps - 1) / 2 + real(to - until);
    const double squared = (steps - 1) * (2 * steps - 1) / (6 * steps) + real(to - until);
    const double product =
        (sum(at, until, 2) - (real(at) - 1) * sum(at, until)) / steps + sum(until, to);
    const double spread = squared - total * total / real(to - from);
    const double size = (product - total * mean(from, to)) / spread;
    return {at, until, from, to, size, std::abs(size) * std::sqrt(spread)};
  }

  // With at least two runs on either side.
  [[nodiscard]] Move best_step(std::size_t from, std::size_t to) const {
    Move best;
    for (std::size_t at = from + 2; at + 2 <= to; ++at) {
      if (const Move step = fit(from, at, at, to); step.strength > best.strength) best = step;
    }
    return best;
  }

  [[nodiscard]] Move best_drift(std::size_t from, std::size_t to) const {
    Move best;
    const std::size_t stride = (to - from) / most_drift_ends + 1;
    for (std::size_t at = from + 1; at + shortest_drift <= to; at += stride) {
      for (std::size_t until = to - 1; until + 1 >= at + shortest_drift;
           until -= std::min(stride, until)) {
        if (const Move drift = fit(from, at, until, to); drift.strength > best.strength)
          best = drift;
      }
    }
    return best;
  }

 private:
  // A shorter slope cannot be told from a step.
  static constexpr std::size_t shortest_drift = 6;
  static constexpr std::size_t most_drift_ends = 80;

  std::vector<std::array<double, 3>> sums_;
};

}  // namespace commgauge
