// The time of an operation from link rates alone, on two levels: inside nodes and between them.
#pragma once

#include "commgauge/prediction.hpp"

namespace commgauge {

// Throws InputError if a rate that matters is missing.
Estimate price_by_links(const LinkRates& rates, Operation op, Shape shape, double bytes,
                        double network_scale);

}  // namespace commgauge
