// What a series keeps of one run. Its size grows with the hosts, and not with the pairs.
#pragma once

#include "analysis/compare/differences.hpp"
#include "analysis/matrix/levels.hpp"
#include "commgauge/diagnosis.hpp"
#include "results/runs.hpp"

namespace commgauge {

struct SweepDigest {
  Record example;
  std::vector<std::pair<Bytes, float>> times_us;  // the median of each size
};

struct Blame {
  Label host;
  std::string reason;
  Metric metric = Metric::bandwidth;
  std::optional<double> time_ratio;
};

struct RunDigest {
  RunStamp stamp;
  bool is_finished = true;
  SetUp set_up;
  std::vector<SweepDigest> sweeps;
  std::vector<Record> failures;  // one for each operation and number of ranks
  std::vector<Levels> levels;
  std::vector<Label> cleared;
  std::vector<Blame> blamed;
};

RunDigest digest_of(const RunStamp& stamp, const Results& run, const DiagnoseOptions& options);

// The hosts that a diagnosis would leave out, and why.
std::vector<Blame> blames_in(const Diagnosis& diagnosis);

}  // namespace commgauge
