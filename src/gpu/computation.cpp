#include "gpu/computation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "results/statistics.hpp"

namespace commgauge::gpu {

void Computation::enqueue() const {
  const payload::Content content = payload::operand(0, DataType::float32, Reduction::sum, 0, 1);
  for (std::size_t done = 0; done < bytes_; done += scratch_bytes)
    device_.fill(scratch_.get(), std::min(bytes_ - done, scratch_bytes), content, stream_);
  end_.record(stream_);
}

double Computation::time_alone() const {
  std::vector<double> times(3);
  for (double& seconds : times) {
    start_.record(stream_);
    enqueue();
    stream_.wait();
    seconds = end_.seconds_since(start_);
  }
  return median(times);
}

void Computation::last_for(double seconds) {
  if (std::exchange(wanted_s_, seconds) == seconds) return;
  took_s_ = time_alone();
  for (int tries = 0; tries < 8 && std::abs(took_s_ / seconds - 1) > 0.02; ++tries) {
    const double factor = std::min(seconds / took_s_, 64.0);
    bytes_ =
        std::max<std::size_t>(static_cast<std::size_t>(static_cast<double>(bytes_) * factor), 8);
    took_s_ = time_alone();
  }
}

void Computation::run_beside(const Stream& other) const {
  enqueue();
  end_.hold_back(other);
}

}  // namespace commgauge::gpu
