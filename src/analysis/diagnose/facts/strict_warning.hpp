// What pattern::Warned holds. It lies apart, since a Warning is made of the facts of hosts.
#pragma once

#include "analysis/diagnose/facts/remarks.hpp"

namespace commgauge {

struct StrictWarning {
  Warning warning;
  RateUnit unit = RateUnit::gigabytes;  // for the wording
};

}  // namespace commgauge
