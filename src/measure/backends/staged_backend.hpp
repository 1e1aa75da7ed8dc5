// Device memory over an MPI that must not see it: each buffer passes through a pinned twin.
#pragma once

#include "gpu/device.hpp"
#include "measure/backends/mpi_backend.hpp"

namespace commgauge {

class StagedBackend {
 public:
  StagedBackend(const mpi::Communicator& comm, const gpu::Stream& stream)
      : mpi_(comm), stream_(stream) {}

  void prepare(const Task& task, Buffers arenas) {
    mpi_.prepare(task, arenas);
    block_ = task.block();
    in_place_ = task.in_place;
    out_.follow(arenas.send);
    in_.follow(arenas.recv);
    arriving_.reserve(static_cast<std::size_t>(std::max(task.window, task.ranks)));
  }
  void mark(std::size_t index) { mpi_.mark(index); }
  void finish() {}
  [[nodiscard]] double seconds_between(std::size_t from, std::size_t to) const {
    return mpi_.seconds_between(from, to);
  }

  void send(unsigned char* data, int peer) { mpi_.send(fetch({data, block_}).data(), peer); }
  void recv(unsigned char* data, int peer) {
    mpi_.recv(in_.of({data, block_}).data(), peer);
    deliver({data, block_});
  }
  void exchange(unsigned char* out, int to, unsigned char* in, int from) {
    mpi_.exchange(fetch({out, block_}).data(), to, in_.of({in, block_}).data(), from);
    deliver({in, block_});
  }

  void begin() { arriving_.clear(); }
  void post_send(unsigned char* data, int peer) {
    mpi_.post_send(fetch({data, block_}).data(), peer);
  }
  void post_recv(unsigned char* data, int peer) {
    mpi_.post_recv(in_.of({data, block_}).data(), peer);
    arriving_.push_back(data);
  }
  void wait_all() {
    mpi_.wait_all();
    for (unsigned char* data : arriving_) {
      stream_.to_device(data, in_.of({data, block_}).data(), block_);
    }
    stream_.wait();
  }

  void signal(int peer) { mpi_.signal(peer); }
  void await(int peer) { mpi_.await(peer); }

  void collective(auto op, Buffers buffers) {
    mpi_.collective(op, {fetch(buffers.send), in_.of(buffers.recv)});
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

  MpiBackend mpi_;
  const gpu::Stream& stream_;
  Bytes block_ = 0;
  bool in_place_ = false;
  Twin out_;
  Twin in_;
  std::vector<unsigned char*> arriving_;
};

}  // namespace commgauge
