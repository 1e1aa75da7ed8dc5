// What an operation asks of a network, whatever its speed.
#pragma once

#include <algorithm>
#include <cmath>

#include "commgauge/operation.hpp"

namespace commgauge {

inline bool is_all_to_all(Operation op) {
  return op == Operation::alltoall || op == Operation::alltoallv;
}

// The bytes that leave the busiest node, for each byte of the operation's size. Inside one node,
// those that leave a rank.
inline double traffic(Operation op, int nodes, int ranks) {
  if (nodes == 1) return bus_factor(op, ranks);
  const double local = static_cast<double>(ranks) / nodes;
  return is_all_to_all(op)            ? local * (nodes - 1) / nodes
         : op == Operation::mesh      ? local * (ranks - local)
         : op == Operation::multipair ? local
                                      : bus_factor(op, ranks);
}

// The same for a Shape, whose nodes may hold several such groups.
template <class Shape>
double traffic(Operation op, const Shape& shape) {
  return traffic(op, shape.nodes, shape.ranks) * (shape.nodes == 1 ? 1 : shape.sharing);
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
