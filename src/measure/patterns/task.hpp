// One operation at one size, as one rank sees it.
#pragma once

#include <algorithm>
#include <string>

#include "commgauge/record.hpp"
#include "measure/patterns/count_table.hpp"

namespace commgauge {

// Which library carries the data, and where the data lies.
struct Path {
  BackendKind backend = BackendKind::mpi;
  MemoryKind memory = MemoryKind::host;

  bool operator==(const Path&) const = default;
  // Whether no GPU has a part in it.
  [[nodiscard]] bool is_host() const {
    return memory == MemoryKind::host && is_host_library(backend);
  }
};

inline bool is_on_device(MemoryKind memory) {
  return memory == MemoryKind::cuda || memory == MemoryKind::cuda_staged;
}

// A rank's neighbours in a ring.
struct Neighbours {
  int left = 0;
  int right = 0;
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
  const CountTable* counts = nullptr;  // of an alltoallv that is not even; it outlives the task
  double compute_s = 0;                // to spend on computation while a collective is under way

  // These count within the back end's communicator.
  int rank = 0;
  int ranks = 0;
  int root = 0;
  int peer = -1;                   // in a pair
  bool initiator = false;          // the end of a pair that sends first and holds the clock
  std::optional<Neighbours> ring;  // latency and bandwidth then run with both at once

  // One message, or one rank's share of a collective's buffer.
  [[nodiscard]] Bytes block() const {
    return has(op, trait::in_blocks) ? bytes / static_cast<Bytes>(ranks) : bytes;
  }
  // A size is a multiple of this, so that every block holds whole elements.
  [[nodiscard]] Bytes unit() const {
    return size_of(type) * static_cast<Bytes>(has(op, trait::in_blocks) ? ranks : 1);
  }
  // The smallest size that leaves every sender an element.
  [[nodiscard]] Bytes least() const {
    return unit() * static_cast<Bytes>(op == Operation::incast ? ranks - 1 : 1);
  }
  // NCCL is far slower on blocks that are not aligned to 16 bytes.
  [[nodiscard]] bool aligns(Bytes size) const {
    return path.backend == BackendKind::nccl && size >= 16 * static_cast<Bytes>(ranks);
  }
  // What unequal parts are multiples of.
  [[nodiscard]] Bytes granule() const { return aligns(bytes) ? 16 : size_of(type); }
  // The largest size up to this that suits, as nccl-tests rounds it.
  [[nodiscard]] Bytes rounded(Bytes size) const {
    if (counts != nullptr && size == counts->own_size()) return size;
    const bool in_aligned_blocks = aligns(size) && has(op, trait::in_blocks);
    return size - size % (in_aligned_blocks ? 16 * static_cast<Bytes>(ranks) : unit());
  }
  [[nodiscard]] bool is_root() const { return rank == root; }
  // The time that a record gives for a step that took this long.
  [[nodiscard]] double reported_us(double step_s) const {
    return step_s * 1e6 / window / (has(op, trait::round_trip) ? 2 : 1);
  }
};

// Roughly the bytes that one rank handles in one step; the same on every rank.
Bytes volume_of(const Task& task);

// What a library may take to start on that many ranks, or to connect them on first use. NCCL needs
// minutes on thousands.
inline double connecting_seconds(Path path, std::size_t ranks) {
  const double each_s = path.backend == BackendKind::nccl   ? 0.05
                        : path.backend == BackendKind::gloo ? 0.01
                                                            : 0;
  return std::min(each_s * static_cast<double>(ranks), 225.0);
}

// Such as "allreduce 4M".
std::string describe(const Task& task);

// The record of this task, with no result yet.
Record record_of(const Task& task);

}  // namespace commgauge
