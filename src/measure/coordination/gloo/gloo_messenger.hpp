#pragma once

#include <gloo/context.h>

#include "measure/coordination/gloo/connections.hpp"
#include "measure/coordination/messenger.hpp"

namespace commgauge {

// `ranks` are the job's numbers for those of the group.
std::unique_ptr<Messenger> gloo_messenger(Connections& connections,
                                          std::shared_ptr<gloo::Context> group,
                                          const std::vector<int>& ranks, Topic topic);

}  // namespace commgauge
