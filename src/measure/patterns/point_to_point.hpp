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
    backend.begin();
    for (int i = 0; i < task.window && !buffers.recv.empty(); ++i) {
      backend.post_recv(buffers.output(i), task.peer);
    }
    for (int i = 0; i < task.window && !buffers.send.empty(); ++i) {
      backend.post_send(buffers.input(i), task.peer);
    }
    backend.wait_all();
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

}  // namespace commgauge::patterns
