#pragma once

#include <stdexcept>

#include "measure/patterns/collectives.hpp"
#include "measure/patterns/copy.hpp"
#include "measure/patterns/one_sided.hpp"
#include "measure/patterns/point_to_point.hpp"

namespace commgauge {

namespace patterns {
struct None;
}

template <class Pattern, class B>
concept RunsOn = requires(B backend, const Task& task, Buffers buffers) {
  Pattern::step(backend, task, buffers);
};

// Calls `visit.operator()<Pattern>()` with the task's pattern.
template <class Visitor>
void with_pattern(const Task& task, Visitor&& visit) {
  if (task.ring) return visit.template operator()<patterns::BothNeighbours>();
  const auto visit_if_any = [&]<class Pattern>() {
    if constexpr (std::is_same_v<Pattern, patterns::None>) {
      throw std::logic_error("this operation has no pattern");
    } else {
      visit.template operator()<Pattern>();
    }
  };
  switch (task.op) {  // NOLINTBEGIN(bugprone-branch-clone): operations can share a pattern
#define COMMGAUGE_OPERATION(name, Pattern, ...) \
  case Operation::name:                         \
    return visit_if_any.template operator()<patterns::Pattern>();
#include "commgauge/operations.def"
#undef COMMGAUGE_OPERATION
  }  // NOLINTEND(bugprone-branch-clone)
}

}  // namespace commgauge
