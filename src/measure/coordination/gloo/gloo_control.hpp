// Control on Gloo.
#pragma once

#include <gloo/context.h>

#include "measure/coordination/control.hpp"
#include "measure/coordination/gloo/connections.hpp"

namespace commgauge {

std::unique_ptr<Control> gloo_world(Connections& connections);

// For the Gloo back end. `control` must descend from gloo_world().
std::shared_ptr<gloo::Context> gloo_context_of(const Control& control);

}  // namespace commgauge
