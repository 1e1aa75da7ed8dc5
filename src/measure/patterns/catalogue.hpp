#pragma once

#include "measure/patterns/collectives.hpp"
#include "measure/patterns/copy.hpp"
#include "measure/patterns/point_to_point.hpp"

namespace commgauge {

// Calls `visit.operator()<Pattern>()` with the pattern that the catalogue gives for `op`.
template <class Visitor>
void with_pattern(Operation op, Visitor&& visit) {
  switch (op) {  // NOLINTBEGIN(bugprone-branch-clone): operations can share a pattern
#define COMMGAUGE_OPERATION(name, Pattern, ...) \
  case Operation::name:                         \
    return visit.template operator()<patterns::Pattern>();
#include "commgauge/operations.def"
#undef COMMGAUGE_OPERATION
  }  // NOLINTEND(bugprone-branch-clone)
}

}  // namespace commgauge
