// How the records of a test of congestion are marked, whether we or GPCNeT measured them.
#pragma once

#include "commgauge/record.hpp"

namespace commgauge {

// `test` keeps the roles apart wherever records are matched. A load names the operation beside
// which it ran.
inline void set_role(Record& record, CongestionRole role, Operation beside = {}) {
  constexpr std::array tests{"in quiet",  "under load",      "load beside ",
                             "bisection", "random pairings", "one pair of hosts"};
  std::string test = tests.at(static_cast<std::size_t>(role));
  if (role == CongestionRole::load) test += name_of(beside);
  record.method.edit()->congestion = role;
  record.method.edit()->test = test;
}

}  // namespace commgauge
