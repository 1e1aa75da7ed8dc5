// A matrix in a figure for each endpoint, which is all that a series or a dashboard has room for.
#pragma once

#include <unordered_map>

#include "analysis/matrix/link_matrix.hpp"

namespace commgauge {

// The median of an endpoint's links, in GB/s or microseconds; 0 if it has none. Latency has only
// `send`.
struct EndpointLevel {
  Endpoint endpoint;
  float send = 0;
  float receive = 0;
  std::array<bool, 2> is_slow{};  // sending and receiving, as levels_of() was told
};

struct Levels {
  BackendKind backend = BackendKind::mpi;
  MemoryKind memory = MemoryKind::host;
  Operation op = Operation::bandwidth;  // or latency, or what else the pairs ran
  PairTest test;
  bool is_local = false;
  Bytes bytes = 0;
  std::vector<EndpointLevel> endpoints;

  [[nodiscard]] bool is_latency() const { return op == Operation::latency; }
};

// The endpoints or whole hosts that a diagnosis found slow at sending, and at receiving.
using SlowEnds = std::unordered_map<Label, std::array<bool, 2>>;

// For each metric, inside the hosts and across them, where there are such links. A pair is as slow
// as its slower end, so slow peers are kept from pulling down the median of an endpoint.
std::vector<Levels> levels_of(const LinkMatrix& matrix, const SlowEnds& slow = {});

}  // namespace commgauge
