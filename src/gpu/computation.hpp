// Work that keeps a GPU's processors and memory busy, on a stream of its own.
#pragma once

#include "gpu/device.hpp"

namespace commgauge::gpu {

class Computation {
 public:
  explicit Computation(const Device& device) : device_(device) {}

  // Finds the amount of work that takes about this long on an idle GPU. The amount then stays, so
  // whatever takes processors from it makes it longer.
  void last_for(double seconds);
  // What that amount really took.
  [[nodiscard]] double seconds() const { return took_s_; }

  // Starts it at once. What goes on `other` afterwards waits for it.
  void run_beside(const Stream& other) const;

 private:
  static constexpr std::size_t scratch_bytes = 64 * mebibyte;

  void enqueue() const;
  [[nodiscard]] double time_alone() const;

  const Device& device_;
  Stream stream_;
  Event start_;
  Event end_;
  Allocation scratch_ = allocate_device(scratch_bytes);
  std::size_t bytes_ = mebibyte;
  double wanted_s_ = 0;
  double took_s_ = 0;
};

}  // namespace commgauge::gpu
