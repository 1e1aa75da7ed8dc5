#pragma once

#include "measure/engine/method.hpp"
#include "measure/job/context.hpp"

namespace commgauge {

// Measures copies to and from every GPU. A host's GPUs take turns, since they may share a PCIe
// switch; the hosts run at once.
void measure_copies(RankContext& context, const Method& method, std::optional<Bytes> largest,
                    double budget_s);

}  // namespace commgauge
