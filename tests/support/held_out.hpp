// Scores predictions of a series' largest runs from its smaller ones.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "commgauge/error.hpp"
#include "commgauge/prediction.hpp"
#include "results/statistics.hpp"

namespace commgauge::testing {

struct HeldOut {
  Operation op;
  double median_error;
  double p90_error;
  double coverage;
  double width;  // the median of high / low
};

// Nothing if the model cannot price them.
template <class Filter>
std::optional<HeldOut> score_of(Operation op, Results results, Filter is_held_out) try {
  const std::vector<Record> all = results.records;
  std::erase_if(results.records, is_held_out);
  const CostModel model(results);
  std::vector<double> errors;
  std::vector<double> widths;
  double inside = 0;
  for (const Record& record : all) {
    if (record.op != op || !is_held_out(record) || !record.time_us) continue;
    const Estimate guess = model.price(op, {record.nodes.value(), record.ranks}, record.bytes);
    errors.push_back(std::abs(guess.time_us / *record.time_us - 1));
    widths.push_back(guess.high_us / guess.low_us);
    inside += guess.low_us <= *record.time_us && *record.time_us <= guess.high_us ? 1 : 0;
  }
  std::ranges::sort(errors);
  return HeldOut{op, quantile(errors, 0.5), quantile(errors, 0.9),
                 inside / static_cast<double>(errors.size()), median(widths)};
} catch (const InputError&) {
  return std::nullopt;
}

inline std::map<Operation, std::set<int>> node_counts_of(const Results& results) {
  std::map<Operation, std::set<int>> counts;
  for (const Record& record : results.records) counts[record.op].insert(record.nodes.value());
  return counts;
}

// It trains on node counts up to 1 / `leap` of the largest, and on at least the two smallest.
inline std::vector<HeldOut> score_held_out(const Results& results, int leap = 4) {
  std::vector<HeldOut> scores;
  for (const auto& [op, counts] : node_counts_of(results)) {
    if (counts.size() < 3) continue;
    const int most = std::max(*counts.rbegin() / leap, *std::next(counts.begin()));
    scores.push_back(score_of(op, results, [most](const Record& record) {
                       return record.nodes > most;
                     }).value());
  }
  return scores;
}

// Each operation, as it is derived from the others.
inline std::vector<HeldOut> score_derived(const Results& results) {
  std::vector<HeldOut> scores;
  for (const auto& counts : node_counts_of(results)) {
    const Operation op = counts.first;
    if (const auto score =
            score_of(op, results, [op](const Record& record) { return record.op == op; }))
      scores.push_back(*score);
  }
  return scores;
}

inline double median_of(const std::vector<HeldOut>& scores, double HeldOut::*figure) {
  std::vector<double> values(scores.size());
  std::ranges::transform(scores, values.begin(), figure);
  return median(values);
}

}  // namespace commgauge::testing
