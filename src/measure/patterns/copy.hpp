// A copy between a rank's pinned memory and its GPU.
#pragma once

#include "measure/patterns/backend.hpp"

namespace commgauge::patterns {

template <class B>
concept Copier = requires(B backend, Buffers buffers) {
  backend.copy(buffers);
};

struct Copy {
  static void lay_out(const Task& task, Layout& layout) {
    layout.sends(task.bytes, task.rank);
    layout.receives(task.bytes, task.rank);
  }
  static void step(Copier auto& backend, const Task& /*task*/, Buffers buffers) {
    backend.copy(buffers);
  }
};

}  // namespace commgauge::patterns
