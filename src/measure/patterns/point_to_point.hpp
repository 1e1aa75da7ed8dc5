// Patterns made of sends and receives. lay_out() says what the buffers hold; step() moves it.
#pragma once

#include "measure/patterns/backend.hpp"

namespace commgauge::patterns {

inline int ahead(const Task& task, int distance) { return (task.rank + distance) % task.ranks; }
inline int behind(const Task& task, int distance) { return ahead(task, task.ranks - distance); }

// A completed send has only left its buffer, so the clock runs until the peer has all of it.
void acknowledge(Backend auto& backend, const Task& task) {
  if (task.initiator) {
    backend.await(task.peer);
  } else {
    backend.signal(task.peer);
  }
}

struct Latency {
  static void lay_out(const Task& task, Layout& layout) {
    layout.sends(task.bytes, task.rank);
    layout.receives(task.bytes, task.peer);
  }
  static void step(Backend auto& backend, const Task& task, Buffers buffers) {
    if (task.initiator) backend.send(buffers.send, task.peer);
    backend.recv(buffers.recv, task.peer);
    if (!task.initiator) backend.send(buffers.send, task.peer);
  }
};

// Moves all parts at once: each comes from its source, and `target` says where an input goes.
void move_all_parts(Backend auto& backend, Buffers buffers, auto target) {
  backend.begin();
  for (int i = 0; const Part& part : buffers.layout->outputs)
    backend.post_recv(buffers.output(i++), part.source);
  for (int i = 0; i < std::ssize(buffers.layout->inputs); ++i)
    backend.post_send(buffers.input(i), target(i));
  backend.wait_all();
}

// Each message is a part of its own, since a pending receive owns its buffer.
template <bool both_ways>
struct Window {
  static void lay_out(const Task& task, Layout& layout) {
    for (int i = 0; i < task.window; ++i) {
      if (both_ways || task.initiator) layout.sends(task.bytes, task.rank, i);
      if (both_ways || !task.initiator) layout.receives(task.bytes, task.peer, i);
    }
  }
  static void step(Backend auto& backend, const Task& task, Buffers buffers) {
    move_all_parts(backend, buffers, [&](int /*input*/) { return task.peer; });
    acknowledge(backend, task);
  }
};

using Bandwidth = Window<false>;
using Bibandwidth = Window<true>;

struct Sendrecv {
  static void lay_out(const Task& task, Layout& layout) {
    layout.sends(task.bytes, task.rank);
    layout.receives(task.bytes, behind(task, 1));
  }
  static void step(Backend auto& backend, const Task& task, Buffers buffers) {
    backend.exchange(buffers.send, ahead(task, 1), buffers.recv, behind(task, 1));
  }
};

// Blocking, it is a series of shifts, in which every send meets a posted receive at any size.
struct Mesh {
  static void lay_out(const Task& task, Layout& layout) {
    for (int distance = 1; distance < task.ranks; ++distance) {
      layout.sends(task.bytes, task.rank, distance);
      layout.receives(task.bytes, behind(task, distance), distance);
    }
  }
  static void step(Backend auto& backend, const Task& task, Buffers buffers) {
    if (task.async) backend.begin();
    for (int distance = 1; distance < task.ranks; ++distance) {
      const Span out = buffers.input(distance - 1);
      const Span in = buffers.output(distance - 1);
      if (task.async) {
        backend.post_recv(in, behind(task, distance));
        backend.post_send(out, ahead(task, distance));
      } else {
        backend.exchange(out, ahead(task, distance), in, behind(task, distance));
      }
    }
    if (task.async) backend.wait_all();
  }
};

// The root's replies keep the senders in step, so that they really do send at once.
struct Incast {
  // The senders' shares differ by a granule at most, and add up to exactly `bytes`.
  static Bytes share_of(const Task& task, int sender) {
    const auto senders = static_cast<Bytes>(task.ranks - 1);
    const auto place = static_cast<Bytes>(sender - (sender > task.root ? 1 : 0));
    const Bytes granules = (task.bytes / task.granule() + place) / senders;
    return granules * task.granule() + (place == 0 ? task.bytes % task.granule() : 0);
  }
  static void lay_out(const Task& task, Layout& layout) {
    for (int i = 0; i < task.window; ++i) {
      if (!task.is_root()) layout.sends(share_of(task, task.rank), task.rank, i);
      for (int distance = 1; task.is_root() && distance < task.ranks; ++distance)
        layout.receives(share_of(task, ahead(task, distance)), ahead(task, distance), i);
    }
  }
  static void step(Backend auto& backend, const Task& task, Buffers buffers) {
    move_all_parts(backend, buffers, [&](int /*input*/) { return task.root; });
    if (!task.is_root()) return backend.await(task.root);
    backend.begin();
    for (int distance = 1; distance < task.ranks; ++distance) backend.signal(ahead(task, distance));
    backend.wait_all();
  }
};

// GPCNeT's step: half of the window goes to each neighbour, and bandwidth ends with a barrier. In
// a ring of two, only their order tells the two halves apart.
struct BothNeighbours {
  static int each_way(const Task& task) { return std::max(task.window / 2, 1); }
  static void lay_out(const Task& task, Layout& layout) {
    const auto [left, right] = task.ring.value_or(Neighbours{});
    for (int i = 0; i < 2 * each_way(task); ++i) {
      layout.sends(task.bytes, task.rank, i);
      layout.receives(task.bytes, i < each_way(task) ? right : left, i);
    }
  }
  static void step(Backend auto& backend, const Task& task, Buffers buffers) {
    const Neighbours ring = task.ring.value_or(Neighbours{});
    move_all_parts(backend, buffers,
                   [&](int i) { return i < each_way(task) ? ring.left : ring.right; });
    if (task.op == Operation::bandwidth) backend.collective(Op<Operation::barrier>{}, {});
  }
};

}  // namespace commgauge::patterns
