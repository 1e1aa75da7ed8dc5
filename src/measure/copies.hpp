#pragma once

#include "measure/method.hpp"

namespace commgauge {

// Measures copies to and from every GPU. A host's GPUs take turns, since they may share a PCIe
// switch; the hosts run at once.
void measure_copies(Job& job, const Method& method, double budget_s);

}  // namespace commgauge
