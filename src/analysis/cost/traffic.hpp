// What an operation asks of a network, whatever its speed.
#pragma once

#include <algorithm>
#include <cmath>

#include "commgauge/prediction.hpp"

namespace commgauge {

// The bytes that leave the busiest node, for each byte of the operation's size. Inside one node,
// those that leave a rank.
inline double traffic(Operation op, const Shape& shape) {
  if (shape.nodes == 1) return bus_factor(op, shape.ranks);
  const double local = static_cast<double>(shape.ranks) / shape.nodes;
  const double own = op == Operation::alltoall    ? local * (shape.nodes - 1) / shape.nodes
                     : op == Operation::mesh      ? local * (shape.ranks - local)
                     : op == Operation::multipair ? local
                                                  : bus_factor(op, shape.ranks);
  return own * shape.sharing;
}

// Whether a rank meets every other in turn, rather than passing data along a tree.
inline bool goes_rank_by_rank(Operation op) {
  return has(op, trait::in_blocks) || has(op, trait::to_each_peer);
}

// An all-reduce is a reduction and then a distribution.
inline double passes(Operation op) {
  return op == Operation::allreduce || op == Operation::barrier ? 2 : 1;
}

// The messages that must follow one another in the usual algorithm.
inline double rounds(Operation op, int ranks) {
  if (ranks < 2) return 0;
  if (goes_rank_by_rank(op)) return ranks - 1;
  return family_of(op) == Family::collective ? passes(op) * std::log2(ranks) : 1;
}

}  // namespace commgauge
