// Scores predictions of a series' largest runs from its smaller ones.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "commgauge/prediction.hpp"
#include "commgauge/statistics.hpp"

namespace commgauge::testing {

struct HeldOut {
  Operation op;
  double median_error;
  double p90_error;
  double coverage;
  double width;  // the median of high / low
};

// It trains on node counts up to 1 / `leap` of the largest, and on at least the two smallest.
inline std::vector<HeldOut> score_held_out(const Results& results, int leap = 4) {
  std::map<Operation, std::set<int>> node_counts;
  for (const Record& record : results.records) node_counts[record.op].insert(record.nodes.value());
  std::vector<HeldOut> scores;
  for (const auto& [op, counts] : node_counts) {
    if (counts.size() < 3) continue;
    const int most = std::max(*counts.rbegin() / leap, *std::next(counts.begin()));
    Results known = results;
    std::erase_if(known.records, [most](const Record& record) { return record.nodes > most; });
    const CostModel model(known);
    std::vector<double> errors;
    std::vector<double> widths;
    double inside = 0;
    for (const Record& record : results.records) {
      if (record.op != op || record.nodes <= most || !record.time_us) continue;
      const Estimate guess = model.price(op, {record.nodes.value(), record.ranks}, record.bytes);
      errors.push_back(std::abs(guess.time_us / *record.time_us - 1));
      widths.push_back(guess.high_us / guess.low_us);
      inside += guess.low_us <= *record.time_us && *record.time_us <= guess.high_us ? 1 : 0;
    }
    std::ranges::sort(errors);
    scores.push_back({op, quantile(errors, 0.5), quantile(errors, 0.9),
                      inside / static_cast<double>(errors.size()), median(widths)});
  }
  return scores;
}

inline double median_of(const std::vector<HeldOut>& scores, double HeldOut::*figure) {
  std::vector<double> values(scores.size());
  std::ranges::transform(scores, values.begin(), figure);
  return median(values);
}

}  // namespace commgauge::testing
