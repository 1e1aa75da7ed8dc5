#pragma once

#include <optional>
#include <span>
#include <vector>

namespace commgauge {

struct Interval {
  double low = 0;
  double high = 0;
};

struct Summary {
  double median = 0;
  // Holds the true median with at least 95% confidence. Fewer than six samples give none.
  std::optional<Interval> interval;
  double min = 0;
  double max = 0;
  double spread = 0;  // interquartile range / median
};

// These throw std::invalid_argument when given no samples.
Summary summarize(std::vector<double> samples);
double median(std::vector<double> samples);
double quantile(std::span<const double> sorted, double fraction);

// Whether both ends of the interval lie within `fraction` of the median.
bool is_precise(const Summary& summary, double fraction);

}  // namespace commgauge
