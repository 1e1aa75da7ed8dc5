// The times of single steps, from several visits. Those of one visit share their luck, so each
// visit counts once, and the intervals come from how visits differ.
#pragma once

#include <cstdint>

#include "results/statistics.hpp"

namespace commgauge {

class StepPool {
 public:
  struct Quantile {
    double value = 0;
    std::optional<Interval> interval;  // 95%; it takes two visits, and three steps beyond the value
  };

  void add_visit(std::vector<float> times);

  [[nodiscard]] int visits() const { return static_cast<int>(visits_.size()); }
  // These two need a visit.
  [[nodiscard]] double mean() const { return sum_of_means_ / visits(); }
  [[nodiscard]] Quantile quantile_at(double fraction) const;

 private:
  std::vector<std::vector<float>> visits_;  // sorted, and thinned
  std::uint64_t steps_ = 0;
  double sum_of_means_ = 0;
};

}  // namespace commgauge
