// One operation at one size, as one rank sees it.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "commgauge/record.hpp"

namespace commgauge {

// Which library carries the data, and where the data lies.
struct Path {
  BackendKind backend = BackendKind::mpi;
  MemoryKind memory = MemoryKind::host;

  bool operator==(const Path&) const = default;
};

struct Task {
  Operation op = Operation::latency;
  Path path;
  DataType type = DataType::float32;
  Reduction reduction = Reduction::sum;
  BufferPolicy buffers = BufferPolicy::reused;
  Timing timing = Timing::queued;
  bool in_place = false;
  bool async = false;
  Bytes bytes = 0;
  int window = 1;

  // These count within the back end's communicator.
  int rank = 0;
  int ranks = 0;
  int root = 0;
  int peer = -1;           // in a pair
  bool initiator = false;  // the end of a pair that sends first and holds the clock

  // One message, or one rank's share of a collective's buffer.
  [[nodiscard]] Bytes block() const {
    return has(op, trait::in_blocks) ? bytes / static_cast<Bytes>(ranks) : bytes;
  }
  [[nodiscard]] bool is_root() const { return rank == root; }
};

// Roughly the bytes that one rank handles in one step; the same on every rank.
Bytes volume_of(const Task& task);

// Such as "allreduce 4M".
std::string describe(const Task& task);

// The record of this task, with no result yet.
Record record_of(const Task& task);

using Span = std::span<unsigned char>;

// In place, one of these lies inside the other. A side that the rank does not use is empty.
struct Buffers {
  Span send;
  Span recv;
};

inline constexpr int all_ranks = -1;

// A stretch of a buffer that holds one message, or takes part in a reduction.
struct Part {
  Bytes offset = 0;
  Bytes bytes = 0;
  int source = all_ranks;  // all_ranks stands for a reduction
  int stream = 0;          // which of the source's messages; which block of a reduction
};

// What a rank's buffers hold before a step, and must hold after it.
struct Layout {
  std::vector<Part> inputs;
  std::vector<Part> outputs;
  Bytes send_bytes = 0;
  Bytes recv_bytes = 0;
  Bytes nested_at = 0;  // in place: where the smaller buffer starts within the larger

  void sends(Bytes bytes, int source, int stream = 0) {
    inputs.push_back({send_bytes, bytes, source, stream});
    send_bytes += bytes;
  }
  void receives(Bytes bytes, int source, int stream = 0) {
    outputs.push_back({recv_bytes, bytes, source, stream});
    recv_bytes += bytes;
  }
};

Layout layout_of(const Task& task);

}  // namespace commgauge
