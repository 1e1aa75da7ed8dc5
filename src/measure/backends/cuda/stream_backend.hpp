// Back ends whose calls only enqueue work on a CUDA stream, and are timed by events on it.
#pragma once

#include <array>

#include "gpu/stream.hpp"
#include "measure/patterns/backend.hpp"

namespace commgauge {

class StreamBackend {
 public:
  explicit StreamBackend(const gpu::Stream& stream) : stream_(stream) {}

  void mark(std::size_t index) { events_[index].record(stream_); }
  [[nodiscard]] double seconds_between(std::size_t from, std::size_t to) const {
    return events_[to].seconds_since(events_[from]);
  }

  [[nodiscard]] gpu::Graph capture(auto enqueue) const { return {stream_, enqueue}; }
  void replay(const gpu::Graph& graph) const { graph.launch(stream_); }

 protected:
  [[nodiscard]] const gpu::Stream& stream() const { return stream_; }

 private:
  const gpu::Stream& stream_;
  std::array<gpu::Event, most_batches + 1> events_;
};

class CopyBackend : public StreamBackend {
 public:
  using StreamBackend::StreamBackend;

  static std::string why_unsupported(const Task& /*task*/) { return ""; }

  void prepare(const Task& task, Buffers /*arenas*/) {
    to_device_ = task.op == Operation::host_to_device;
  }
  void finish() const { stream().wait(); }

  void copy(Buffers buffers) const {
    if (to_device_) {
      stream().to_device(buffers.recv.data(), buffers.send.data(), buffers.send.size());
    } else {
      stream().to_host(buffers.recv.data(), buffers.send.data(), buffers.send.size());
    }
  }

 private:
  bool to_device_ = true;
};

}  // namespace commgauge
