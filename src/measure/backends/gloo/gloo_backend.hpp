// Patterns on Gloo. Every call returns with its data in place, so the host's clock times them. As
// under PyTorch, Gloo allocates its options and working space in each collective.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "measure/coordination/clock.hpp"
#include "measure/coordination/control.hpp"
#include "measure/patterns/backend.hpp"
#include "payload/reduction.hpp"

namespace gloo {
class Context;
namespace transport {
class UnboundBuffer;
}
}  // namespace gloo

namespace commgauge {

class GlooBackend {
 public:
  explicit GlooBackend(const Control& group);
  GlooBackend(const GlooBackend&) = delete;
  GlooBackend& operator=(const GlooBackend&) = delete;
  ~GlooBackend();

  static std::string why_unsupported(const Task& task);
  static bool takes_device_pointers() { return false; }
  static bool suits_device_memory(const Task& /*task*/) { return false; }

  void prepare(const Task& task, Buffers arenas);
  void mark(std::size_t index) { marks_[index] = now_s(); }
  void finish() {}
  [[nodiscard]] double seconds_between(std::size_t from, std::size_t to) const {
    return marks_[to] - marks_[from];
  }

  void send(Span data, int peer) {
    post_send(data, peer);
    wait_all();
  }
  void recv(Span data, int peer) {
    post_recv(data, peer);
    wait_all();
  }
  void exchange(Span out, int to, Span in, int from) {
    post_recv(in, from);
    post_send(out, to);
    wait_all();
  }

  void begin() {}
  void post_send(Span data, int peer);
  void post_recv(Span data, int peer);
  void wait_all();

  void signal(int peer);
  void await(int peer);

  void collective(Op<Operation::allreduce>, Buffers buffers);
  void collective(Op<Operation::allgather>, Buffers buffers);
  void collective(Op<Operation::reduce_scatter>, Buffers buffers);
  void collective(Op<Operation::alltoall>, Buffers buffers);
  void collective(Op<Operation::alltoallv>, Buffers buffers);
  void collective(Op<Operation::broadcast>, Buffers buffers);
  void collective(Op<Operation::reduce>, Buffers buffers);
  void collective(Op<Operation::gather>, Buffers buffers);
  void collective(Op<Operation::scatter>, Buffers buffers);
  void collective(Op<Operation::barrier>, Buffers buffers);

 private:
  using Buffer = std::unique_ptr<gloo::transport::UnboundBuffer>;

  template <class Options>
  Options options() const;
  [[nodiscard]] Buffer buffer_of(Span bytes) const;

  std::shared_ptr<gloo::Context> context_;
  Task task_;
  payload::Reducer reducer_ = nullptr;
  std::vector<unsigned char> scratch_;
  Buffer sending_;  // these span the arenas
  Buffer receiving_;
  std::size_t sends_ = 0;
  std::size_t receives_ = 0;
  std::array<double, most_batches + 1> marks_{};
};

}  // namespace commgauge
