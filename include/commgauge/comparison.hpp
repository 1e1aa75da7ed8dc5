// Tells a change between two sets of results from noise. docs/how-it-works/changes.md gives the
// method.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "commgauge/results.hpp"
#include "commgauge/trend.hpp"

namespace commgauge {

// A range of sizes of one operation.
struct Change {
  Record example;                  // one of the candidate's records
  std::string subject;             // the operation, and whatever tells it from the others
  std::vector<std::string> hosts;  // if it is about a pair, or about all pairs of one host
  Bytes min_bytes = 0;
  Bytes max_bytes = 0;
  double time_ratio = 1;             // candidate / baseline
  std::optional<Interval> interval;  // 95%, across launches
};

struct Difference {
  std::string what;
  std::string baseline;
  std::string candidate;
};

struct Comparison {
  Trend verdict = Trend::inconclusive;
  std::string basis;
  std::vector<Change> changes;       // worst first
  std::vector<Change> undecided;     // they look changed, but noise could explain it
  std::vector<Change> failures;      // corrupt in the candidate, or failed there alone
  std::size_t rows = 0;              // that both sides have
  std::array<int, 2> launches{};     // behind the typical row
  std::optional<double> resolution;  // as a fraction, the largest change that could still be hidden
  std::optional<int> launches_needed;  // on each side, if the answer is inconclusive
  std::vector<Difference> differences;
  std::vector<std::string> warnings;
  std::vector<Coverage> coverage;
  double threshold = 0;  // that was used, as a fraction
};

struct CompareOptions {
  double threshold = 0.05;  // the smallest change that matters
};

Comparison compare(const Results& baseline, const Results& candidate,
                   const CompareOptions& options = {});

// "allreduce, 8 B to 4 KiB: 20% slower (17 to 23%, with 95% confidence)".
std::string describe(const Change& change);

}  // namespace commgauge
