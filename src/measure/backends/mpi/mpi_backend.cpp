#include "measure/backends/mpi/mpi_backend.hpp"

#include <algorithm>
#include <climits>
#include <cstring>

#include "mpi/library.hpp"
#include "payload/reduction.hpp"

namespace commgauge {
namespace {

// MPI counts in int, and libraries also multiply counts by ranks and element sizes in int.
bool is_huge(const Task& task) { return task.bytes > INT_MAX; }

bool is_small_float(DataType type) { return type == DataType::half || type == DataType::bfloat16; }

MPI_Datatype mpi_type(DataType type) {
  return std::array<MPI_Datatype, 10>{MPI_INT8_T,  MPI_UINT8_T,  MPI_INT32_T,  MPI_UINT32_T,
                                      MPI_INT64_T, MPI_UINT64_T, MPI_UINT16_T, MPI_UINT16_T,
                                      MPI_FLOAT,   MPI_DOUBLE}
      .at(static_cast<std::size_t>(type));
}

template <DataType type, Reduction reduction>
// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
void reduce_small_floats(void* in, void* in_out, int* count, MPI_Datatype* /*type*/) {
  payload::reduce<type, reduction>(in_out, in, in_out, static_cast<std::size_t>(*count));
}

template <DataType type>
constexpr std::array small_float_operators{
    &reduce_small_floats<type, Reduction::sum>, &reduce_small_floats<type, Reduction::prod>,
    &reduce_small_floats<type, Reduction::min>, &reduce_small_floats<type, Reduction::max>};

// MPI has no 16-bit floats, so they get an operator of our own.
mpi::Operator operator_for(const Task& task) {
  const auto index = static_cast<std::size_t>(task.reduction);
  if (!is_small_float(task.type)) {
    return mpi::Operator::borrow(
        std::array<MPI_Op, 4>{MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX}.at(index));
  }
  const auto& functions = task.type == DataType::half ? small_float_operators<DataType::half>
                                                      : small_float_operators<DataType::bfloat16>;
  MPI_Op op = MPI_OP_NULL;
  COMMGAUGE_MPI(MPI_Op_create, functions.at(index), 1, &op);
  return mpi::Operator(op);
}

}  // namespace

std::string MpiBackend::why_unsupported(const Task& task) {
  if (task.reduction == Reduction::avg) {
    return "MPI has no avg operator; use -o sum, or --backend nccl";
  }
  if (task.op == Operation::alltoallv && volume_of(task) > INT_MAX - mebibyte)
    return "MPI_Alltoallv is limited to 32-bit counts; keep what each rank sends and receives "
           "below 2 GiB";
  if (task.compute_s > 0 && has(task.op, trait::reduces) && is_huge(task))
    return "a reduction of 2 GiB or more takes several MPI calls, which --overlap cannot time; "
           "choose a smaller size";
  // A huge reduce_scatter is a reduction to each rank in turn.
  const bool to_other_root = (task.op == Operation::reduce && task.root != 0) ||
                             (task.op == Operation::reduce_scatter && is_huge(task));
  if (task.in_place && !task.async && to_other_root && !mpi::reduces_in_place_to_any_root()) {
    return "MPICH 4.0 crashes on this in-place reduction; add --async, or leave out --in-place";
  }
  return "";
}

bool MpiBackend::takes_device_pointers() { return mpi::is_cuda_aware(); }

// Open MPI reduces device memory only in its blocking calls, and our own operators and moves run on
// the host.
bool MpiBackend::suits_device_memory(const Task& task) {
  return !has(task.op, trait::reduces) ||
         !(task.async || is_small_float(task.type) || is_huge(task));
}

void MpiBackend::prepare(const Task& task, Buffers arenas) {
  task_ = task;
  block_ = mpi::ByteCount(task.block(), is_huge(task));
  if (has(task.op, trait::reduces)) {
    element_type_ = mpi_type(task.type);
    element_bytes_ = size_of(task.type);
    operator_ = operator_for(task);
  }
  const Layout& layout = *arenas.layout;
  for (std::size_t side = 0; side < 2; ++side) {
    counts_.at(side).clear();
    offsets_.at(side).clear();
    for (const Part& part : side == 0 ? layout.inputs : layout.outputs) {
      if (part.bytes > INT_MAX) huge_parts_.try_emplace(part.bytes, part.bytes);
      counts_.at(side).push_back(static_cast<int>(part.bytes));
      offsets_.at(side).push_back(static_cast<int>(part.offset));
    }
  }
  requests_.resize(std::max<std::size_t>(layout.inputs.size() + layout.outputs.size(), 1));
}

const void* MpiBackend::source(Buffers buffers) const {
  return task_.in_place && !buffers.recv.empty() ? MPI_IN_PLACE : buffers.send.data();
}

// Reductions take no derived types, so a huge one is a series of calls.
template <class Call>
void MpiBackend::in_pieces(Bytes bytes, Call reduce_piece) const {
  const Bytes piece = is_huge(task_) ? gibibyte : bytes;
  for (Bytes offset = 0; offset < bytes; offset += piece) {
    reduce_piece(offset, static_cast<int>(std::min(piece, bytes - offset) / element_bytes_));
  }
}

void MpiBackend::reduce_to(int root, const unsigned char* in, unsigned char* out, Bytes bytes) {
  const bool receives = task_.rank == root;
  in_pieces(bytes, [&](Bytes offset, int elements) {
    const void* const from = in + offset;
    call(MPI_Reduce, MPI_Ireduce, "MPI_Reduce", receives && task_.in_place ? MPI_IN_PLACE : from,
         receives ? out + offset : nullptr, elements, element_type_, operator_.get(), root);
  });
}

void MpiBackend::collective(Op<Operation::allreduce>, Buffers buffers) {
  in_pieces(task_.bytes, [&](Bytes offset, int elements) {
    const void* const from = buffers.send.data() + offset;
    call(MPI_Allreduce, MPI_Iallreduce, "MPI_Allreduce", task_.in_place ? MPI_IN_PLACE : from,
         buffers.recv.data() + offset, elements, element_type_, operator_.get());
  });
}

void MpiBackend::collective(Op<Operation::allgather>, Buffers buffers) {
  call(MPI_Allgather, MPI_Iallgather, "MPI_Allgather", source(buffers), block_.count(),
       block_.type(), buffers.recv.data(), block_.count(), block_.type());
}

void MpiBackend::collective(Op<Operation::reduce_scatter>, Buffers buffers) {
  const Bytes block_bytes = buffers.recv.size();
  if (!is_huge(task_)) {
    return call(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, "MPI_Reduce_scatter_block",
                source(buffers), buffers.recv.data(),
                static_cast<int>(block_bytes / element_bytes_), element_type_, operator_.get());
  }
  // Blocks lie a whole block apart, so no piece of one call could hold a slice of each.
  for (int root = 0; root < task_.ranks; ++root) {
    unsigned char* const in = buffers.send.data() + static_cast<Bytes>(root) * block_bytes;
    reduce_to(root, in, task_.in_place ? in : buffers.recv.data(), block_bytes);
    if (task_.in_place && root == task_.rank) std::memmove(buffers.recv.data(), in, block_bytes);
  }
}

void MpiBackend::collective(Op<Operation::alltoall>, Buffers buffers) {
  call(MPI_Alltoall, MPI_Ialltoall, "MPI_Alltoall", source(buffers), block_.count(), block_.type(),
       buffers.recv.data(), block_.count(), block_.type());
}

void MpiBackend::collective(Op<Operation::alltoallv>, Buffers buffers) {
  call(MPI_Alltoallv, MPI_Ialltoallv, "MPI_Alltoallv", buffers.send.data(), counts_[0].data(),
       offsets_[0].data(), MPI_BYTE, buffers.recv.data(), counts_[1].data(), offsets_[1].data(),
       MPI_BYTE);
}

void MpiBackend::collective(Op<Operation::broadcast>, Buffers buffers) {
  call(MPI_Bcast, MPI_Ibcast, "MPI_Bcast", (task_.is_root() ? buffers.send : buffers.recv).data(),
       block_.count(), block_.type(), task_.root);
}

void MpiBackend::collective(Op<Operation::reduce>, Buffers buffers) {
  reduce_to(task_.root, buffers.send.data(), buffers.recv.data(), task_.bytes);
}

void MpiBackend::collective(Op<Operation::gather>, Buffers buffers) {
  call(MPI_Gather, MPI_Igather, "MPI_Gather", source(buffers), block_.count(), block_.type(),
       buffers.recv.data(), block_.count(), block_.type(), task_.root);
}

void MpiBackend::collective(Op<Operation::scatter>, Buffers buffers) {
  void* const target = buffers.recv.data();
  call(MPI_Scatter, MPI_Iscatter, "MPI_Scatter", buffers.send.data(), block_.count(), block_.type(),
       task_.in_place && task_.is_root() ? MPI_IN_PLACE : target, block_.count(), block_.type(),
       task_.root);
}

void MpiBackend::collective(Op<Operation::barrier>, Buffers /*buffers*/) {
  call(MPI_Barrier, MPI_Ibarrier, "MPI_Barrier");
}

}  // namespace commgauge
