// The user's choices that every measuring command shares. What is unset gets a default that suits
// the operation and the path.
#pragma once

#include <optional>

#include "measure/engine/sampling.hpp"
#include "measure/patterns/task.hpp"

namespace commgauge {

inline constexpr int default_window = 64;

struct Method {
  std::optional<BufferPolicy> buffers;
  std::optional<Timing> timing;
  std::optional<int> window;
  bool async = false;
  Effort effort;

  // The defaults are OSU's for MPI and Gloo, and nccl-tests' for NCCL, so that figures compare.
  [[nodiscard]] Task task(Operation op, Path path) const {
    const bool nccl = path.backend == BackendKind::nccl;
    // Queued, a root could run ahead of the ranks that it feeds.
    const bool singly = is_host_library(path.backend) && family_of(op) == Family::collective;
    const int usual_window = op == Operation::incast ? 1 : default_window;
    return {.op = op,
            .path = path,
            .type = has(op, trait::reduces) ? DataType::float32 : DataType::uint8,
            .buffers = buffers.value_or(nccl ? BufferPolicy::rotated : BufferPolicy::reused),
            .timing = timing.value_or(singly ? Timing::single : Timing::queued),
            .async = async,
            .window = has(op, trait::windowed) ? window.value_or(usual_window) : 1};
  }
};

}  // namespace commgauge
