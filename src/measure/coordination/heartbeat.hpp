#pragma once

#include <atomic>
#include <cstdint>

namespace commgauge {

// A sign of progress that is cheap enough for a timed loop: one thread stores, another loads.
class alignas(64) Heartbeat {
 public:
  void beat() { count_.store(count() + 1, std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t count() const { return count_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> count_ = 0;
};

}  // namespace commgauge
