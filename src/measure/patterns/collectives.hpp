// Patterns that are one call of the library.
#pragma once

#include "measure/patterns/backend.hpp"

namespace commgauge::patterns {

template <Operation op>
struct Collective {
  static void step(Backend auto& backend, const Task& /*task*/, Buffers buffers) {
    backend.collective(Op<op>{}, buffers);
  }
};

inline Bytes own_block(const Task& task) { return static_cast<Bytes>(task.rank) * task.block(); }

struct Allreduce : Collective<Operation::allreduce> {
  static void lay_out(const Task& task, Layout& layout) {
    layout.sends_operands(task.bytes);
    layout.receives_results(task.bytes);
  }
};

struct Allgather : Collective<Operation::allgather> {
  static void lay_out(const Task& task, Layout& layout) {
    layout.sends(task.block(), task.rank);
    for (int rank = 0; rank < task.ranks; ++rank) layout.receives(task.block(), rank);
    layout.nested_at = own_block(task);
  }
};

struct ReduceScatter : Collective<Operation::reduce_scatter> {
  static void lay_out(const Task& task, Layout& layout) {
    layout.sends_operands(task.bytes);
    layout.receives_results(task.block(), own_block(task));
    // In place, MPI leaves the result at the front, and NCCL in the rank's own block.
    if (task.path.backend == BackendKind::nccl) layout.nested_at = own_block(task);
  }
};

struct Alltoall : Collective<Operation::alltoall> {
  static void lay_out(const Task& task, Layout& layout) {
    for (int rank = 0; rank < task.ranks; ++rank) {
      layout.sends(task.block(), task.rank, rank);
      layout.receives(task.block(), rank, task.rank);
    }
  }
};

struct Alltoallv : Collective<Operation::alltoallv> {
  static void lay_out(const Task& task, Layout& layout) {
    if (task.counts == nullptr) return Alltoall::lay_out(task, layout);
    for (int rank = 0; rank < task.ranks; ++rank) {
      layout.sends(task.counts->bytes(task.rank, rank, task.bytes, task.granule()), task.rank,
                   rank);
      layout.receives(task.counts->bytes(rank, task.rank, task.bytes, task.granule()), rank,
                      task.rank);
    }
  }
};

struct Broadcast : Collective<Operation::broadcast> {
  static void lay_out(const Task& task, Layout& layout) {
    if (task.is_root()) layout.sends(task.bytes, task.root);
    // Only NCCL has a second buffer on the root.
    const bool root_receives = task.in_place || task.path.backend == BackendKind::nccl;
    if (!task.is_root() || root_receives) layout.receives(task.bytes, task.root);
  }
};

struct Reduce : Collective<Operation::reduce> {
  static void lay_out(const Task& task, Layout& layout) {
    layout.sends_operands(task.bytes);
    if (task.is_root()) layout.receives_results(task.bytes);
  }
};

struct Gather : Collective<Operation::gather> {
  static void lay_out(const Task& task, Layout& layout) {
    if (task.is_root()) return Allgather::lay_out(task, layout);
    layout.sends(task.block(), task.rank);
  }
};

struct Scatter : Collective<Operation::scatter> {
  static void lay_out(const Task& task, Layout& layout) {
    layout.receives(task.block(), task.root, task.rank);
    if (!task.is_root()) return;
    for (int rank = 0; rank < task.ranks; ++rank) layout.sends(task.block(), task.root, rank);
    layout.nested_at = own_block(task);
  }
};

struct Barrier : Collective<Operation::barrier> {
  static void lay_out(const Task& /*task*/, Layout& /*layout*/) {}
};

}  // namespace commgauge::patterns
