// The time of an operation from link rates alone, on two levels: inside nodes and between them.
#pragma once

#include <algorithm>

#include "commgauge/prediction.hpp"

namespace commgauge {

// Those whom one rank's traffic depends on: in a shift, it talks only to its neighbours.
inline Shape partners_in(Operation op, const Shape& shape) {
  return op == Operation::sendrecv ? Shape{std::min(shape.nodes, 2), 2, shape.sharing} : shape;
}

// Throws InputError if a rate that matters is missing.
Estimate price_by_links(const LinkRates& rates, Operation op, Shape shape, double bytes,
                        double network_scale);

}  // namespace commgauge
