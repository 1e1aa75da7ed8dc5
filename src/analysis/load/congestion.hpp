// What the records of a test of congestion say, launch by launch.
#pragma once

#include "commgauge/results.hpp"
#include "results/statistics.hpp"

namespace commgauge {

struct Ratio {
  double value = 1;
  std::optional<Interval> interval;  // 95%
};

// One operation, loaded over quiet.
struct Impact {
  const Record* quiet = nullptr;
  const Record* loaded = nullptr;
  Ratio time;
  std::optional<Ratio> p99;
  std::optional<double> mean;
  std::vector<const Record*> loads;
  std::optional<double> load_GBps;  // all that the loading hosts sent meanwhile
};

struct CongestionSummary {
  int run = 0;
  std::vector<Impact> impacts;
  const Record* bisection = nullptr;
  const Record* random_pairs = nullptr;
  const Record* lone_pair = nullptr;
  std::optional<Ratio> oversubscription;
  // Of what the loading hosts could have sent at the rate of the lone pair.
  std::optional<double> load_share;
  std::vector<const Record*> others;  // without a time, or without their counterpart
};

// It points into `results`.
std::vector<CongestionSummary> summarize_congestion(const Results& results);

// All that the groups or pairs of such a record sent, in one direction.
double total_GBps(const Record& record);

}  // namespace commgauge
