#pragma once

#include "commgauge/workload.hpp"

namespace commgauge {

// In the table's own unit. Throws InputError if it has none.
double bus_rate(const BusTable& table, Parallelism section, Operation op);

}  // namespace commgauge
