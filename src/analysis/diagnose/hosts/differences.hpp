// Finds the ranks or hosts that are set up unlike the rest.
#pragma once

#include "analysis/diagnose/facts/assessment.hpp"

namespace commgauge {

struct SetUpOfOne {
  std::string holder;  // a host or an endpoint
  int place = 0;       // it is held against the others in that place
  std::map<SetUpName, Names> values;
};

enum class Items : std::uint8_t {
  of_software,
  of_devices  // some cannot be read, and some hosts have devices of their own
};

void warn_of_differences(const std::vector<SetUpOfOne>& all, Items items,
                         std::vector<Warning>& warnings);

}  // namespace commgauge
