// What an event, a trend or an entry of a history's coverage is about.
#pragma once

#include <variant>

#include "analysis/compare/sweep_keys.hpp"
#include "analysis/history/digest.hpp"

namespace commgauge::history_subject {

struct Sweep {
  SweepKey key;
  // The smallest and the largest. Absent if the whole sweep is meant, or it has no sizes.
  std::optional<std::pair<Bytes, Bytes>> sizes;
};

// Which matrix of links.
struct Matrix {
  Operation op = Operation::bandwidth;
  PairTest test;
  bool is_local = false;
  std::optional<std::pair<BackendKind, MemoryKind>> path;  // if the runs have several
};
struct AllPairs {
  Matrix matrix;
};
struct Rail {
  Matrix matrix;
  std::string rail;
};
struct Endpoints {
  Matrix matrix;
  std::vector<std::string> endpoints;
  Direction direction = Direction::both;
};

// By a run's own diagnosis.
struct Diagnosed {
  KeptFault fault;
};
struct FailedOperation {
  Operation op = Operation::latency;
  int ranks = 0;
  Status status = Status::failed;
  Label reason;  // as its record has it
};

using Any = std::variant<Sweep, AllPairs, Rail, Endpoints, Diagnosed, FailedOperation>;

}  // namespace commgauge::history_subject
