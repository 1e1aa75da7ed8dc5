#pragma once

#include <optional>
#include <span>
#include <vector>

#include "commgauge/units.hpp"

namespace commgauge {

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

// The sample that `fraction` of the others lie below, found in linear time.
double order_statistic(std::vector<double> samples, double fraction);

// A standard deviation that outliers do not move: the scaled median absolute deviation.
double robust_deviation(std::vector<double> samples);

// The chance of `hits` or more in `tries` that each hit with `chance`.
double chance_of_at_least(std::size_t hits, std::size_t tries, double chance);

// The value that Student's t exceeds with this chance.
double t_exceeded_with(double chance, double degrees_of_freedom);

// Whether both ends of the interval lie within `fraction` of the median.
bool is_precise(const Summary& summary, double fraction);

}  // namespace commgauge
