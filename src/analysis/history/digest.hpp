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

// A finding that is not of single hosts: of a pair, or of the fabric.
struct SharedFault {
  std::string subject;  // the same in every run that has it
  std::string summary;
  std::vector<std::string> hosts;  // of a pair
  Metric metric = Metric::bandwidth;
  std::optional<double> time_ratio;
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
  std::vector<Label> hosts;                // whose links have a verdict, sorted
  std::vector<SharedFault> shared_faults;  // the worst few
  std::string unread_time;                 // as it was given
  std::string worst_finding;
  std::string unknown;  // why it has no verdict
};

RunDigest digest_of(const RunStamp& stamp, const Results& run, const DiagnoseOptions& options);

// The hosts that a diagnosis would leave out, and why. Either end of a bad pair would do, so
// neither is among them.
std::vector<Blame> blames_in(const Diagnosis& diagnosis);

}  // namespace commgauge
