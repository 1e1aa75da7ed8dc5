// Patterns in which the initiator reaches into its peer's memory. The two lay out mirror images, so
// a part here names the same place there.
#pragma once

#include "measure/patterns/backend.hpp"

namespace commgauge::patterns {

template <class B>
concept OneSided = requires(B backend, Span part, int peer) {
  backend.put(part, peer);
  backend.get(part, peer);
  backend.flush(peer);
};

template <bool pulls>
struct RemoteWindow {
  static void lay_out(const Task& task, Layout& layout) {
    for (int i = 0; i < task.window; ++i) {
      if (task.initiator != pulls) layout.sends(task.bytes, task.rank, i);
      if (task.initiator == pulls) layout.receives(task.bytes, task.peer, i);
    }
  }
  static void step(OneSided auto& backend, const Task& task, Buffers buffers) {
    if (!task.initiator) return;
    for (int i = 0; i < task.window; ++i) {
      if constexpr (pulls) {
        backend.get(buffers.output(i), task.peer);
      } else {
        backend.put(buffers.input(i), task.peer);
      }
    }
    backend.flush(task.peer);
  }
};

using Put = RemoteWindow<false>;
using Get = RemoteWindow<true>;

}  // namespace commgauge::patterns
