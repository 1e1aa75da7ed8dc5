// What a series keeps of one run. Its size grows with the hosts, and not with the pairs.
#pragma once

#include <memory>
#include <variant>

#include "analysis/compare/differences.hpp"
#include "analysis/diagnose/facts/assessment.hpp"
#include "analysis/matrix/levels.hpp"
#include "results/runs.hpp"

namespace commgauge {

struct SweepDigest {
  Record example;
  std::vector<std::pair<Bytes, float>> times_us;  // the median of each size
};

// Without its pairs. All the hosts and events that it concerns share one copy.
using KeptFault = std::shared_ptr<const Fault>;

// The first thing that a run left untested. Or else it tested nothing, and its diagnosis is small.
using WhyNoVerdict = std::variant<CoverageItem, std::shared_ptr<const Assessment>>;

// What a history needs of a fault.
struct FaultDigest {
  KeptFault fault;
  Metric metric = Metric::bandwidth;
  std::optional<double> time_ratio;
};

// A fault that is not of single hosts: of a pair, or of the fabric.
struct SharedFault {
  // The same in every run that has it.
  struct Key {
    Symptom symptom = Symptom::slow;
    Layer layer = Layer::host_memory;
    std::string switch_name;
    std::vector<std::string> hosts;  // of a pair

    // By the names, which is the order in which the faults of one run are listed.
    bool operator<(const Key& other) const;
  };

  Key key;
  FaultDigest found;
};

struct Blame {
  Label host;
  FaultDigest found;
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
  std::vector<Blame> doubted;              // hosts with a fault that may be the fabric's
  std::vector<Label> hosts;                // whose links have a verdict, sorted
  std::vector<SharedFault> shared_faults;  // the worst few
  std::string unread_time;                 // as it was given
  KeptFault worst_fault;                   // if it has any
  std::optional<WhyNoVerdict> no_verdict;
};

RunDigest digest_of(const RunStamp& stamp, const Results& run, const DiagnoseOptions& options);

}  // namespace commgauge
