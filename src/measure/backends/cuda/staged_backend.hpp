// Device memory over a library that must not see it: each buffer passes through a pinned twin.
#pragma once

#include "gpu/device.hpp"
#include "measure/coordination/control.hpp"
#include "measure/patterns/backend.hpp"

namespace commgauge {

template <Backend Host>
class StagedBackend {
 public:
  StagedBackend(const Control& group, const gpu::Stream& stream) : stream_(stream), host_(group) {}

  static std::string why_unsupported(const Task& task) { return Host::why_unsupported(task); }

  void prepare(const Task& task, Buffers arenas) {
    in_place_ = task.in_place;
    out_.follow(arenas.send);
    in_.follow(arenas.recv);
    host_.prepare(task, {out_.of(arenas.send), in_.of(arenas.recv), arenas.layout});
    arriving_.reserve(arenas.layout->outputs.size());
  }
  void mark(std::size_t index) { host_.mark(index); }
  void finish() {}
  [[nodiscard]] double seconds_between(std::size_t from, std::size_t to) const {
    return host_.seconds_between(from, to);
  }

  void send(Span data, int peer) { host_.send(fetch(data), peer); }
  void recv(Span data, int peer) {
    host_.recv(in_.of(data), peer);
    deliver(data);
  }
  void exchange(Span out, int to, Span in, int from) {
    host_.exchange(fetch(out), to, in_.of(in), from);
    deliver(in);
  }

  void begin() { arriving_.clear(); }
  void post_send(Span data, int peer) { host_.post_send(fetch(data), peer); }
  void post_recv(Span data, int peer) {
    host_.post_recv(in_.of(data), peer);
    if (!data.empty()) arriving_.push_back(data);
  }
  void wait_all() {
    host_.wait_all();
    for (const Span part : arriving_)
      stream_.to_device(part.data(), in_.of(part).data(), part.size());
    stream_.wait();
  }

  void signal(int peer) { host_.signal(peer); }
  void await(int peer) { host_.await(peer); }

  void collective(auto op, Buffers buffers) {
    host_.collective(op, {fetch(buffers.send), in_.of(buffers.recv), buffers.layout});
    deliver(buffers.recv);
  }

 private:
  class Twin {
   public:
    void follow(Span arena) {
      if (arena.size() > device_.size()) {
        pinned_.reset();
        pinned_ = gpu::allocate_pinned(arena.size());
      }
      device_ = arena;
    }
    [[nodiscard]] Span of(Span part) const {
      if (part.empty()) return {};
      return {pinned_.get() + (part.data() - device_.data()), part.size()};
    }

   private:
    Span device_;
    gpu::Allocation pinned_{nullptr, nullptr};
  };

  Span fetch(Span device) {
    if (device.empty()) return {};
    const Span host = (in_place_ ? in_ : out_).of(device);
    stream_.to_host(host.data(), device.data(), device.size());
    stream_.wait();
    return host;
  }

  void deliver(Span device) {
    if (device.empty()) return;
    stream_.to_device(device.data(), in_.of(device).data(), device.size());
    stream_.wait();
  }

  const gpu::Stream& stream_;
  bool in_place_ = false;
  Twin out_;
  Twin in_;
  std::vector<Span> arriving_;
  Host host_;  // last, since it may be writing to the twins
};

}  // namespace commgauge
