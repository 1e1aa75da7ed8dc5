// A double of libnccl.so.2. It moves the data with MPI once the stream is waited on. A send waits
// for its receive, so calls that need a group and lack one deadlock, as they do in NCCL.
//
//   FAKE_NCCL_FAULT  init_hang, hang, error (an asynchronous one) or flip, on rank FAULT_RANK (1)
//   FAKE_SLOW_RANK   whatever that rank sends to another host takes four times as long
#include <mpi.h>
#include <nccl.h>

#include <cstdio>
#include <memory>
#include <utility>

#include "environment.hpp"
#include "fake_gpu.hpp"
#include "reduce.hpp"

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
struct ncclComm {
  int rank = 0;
  std::vector<int> world_ranks;
  int polls_until_ready = 3;
  ncclResult_t error = ncclSuccess;

  [[nodiscard]] std::size_t size() const { return world_ranks.size(); }
};

namespace {

using commgauge::DataType;
using commgauge::Reduction;
using doubles::Block;
using doubles::number;
using doubles::storage_of;
using doubles::world_rank;

constexpr int setup_tag = 7000;
constexpr int data_tag = 7001;
constexpr int everyone = -1;

bool suffers(std::string_view fault) {
  return doubles::text("FAKE_NCCL_FAULT") == fault && world_rank() == number("FAULT_RANK", 1);
}

struct Transfer {
  const void* data;  // for a receive, null keeps the block for `finish`
  std::size_t bytes;
  int peer;
  bool sends;
};

struct Operation {
  ncclComm_t comm = nullptr;
  cudaStream_t stream = nullptr;
  std::vector<Transfer> transfers;
  std::function<void(const std::vector<Block>&)> finish;
  std::size_t timed_bytes = 0;
  double slowdown = 1;
  std::vector<Block> blocks;
  std::vector<MPI_Request> requests;

  void start() {
    blocks.resize(transfers.size());
    requests.resize(transfers.size());
    for (std::size_t i = 0; i < transfers.size(); ++i) {
      const auto [data, bytes, peer, sends] = transfers[i];
      const int other = comm->world_ranks.at(static_cast<std::size_t>(peer));
      blocks[i].resize(bytes);
      if (sends) std::memcpy(blocks[i].data(), storage_of(data, bytes), bytes);
      const auto post = [&](auto call) {
        call(blocks[i].data(), static_cast<int>(transfers[i].bytes), MPI_BYTE, other, data_tag,
             MPI_COMM_WORLD, &requests[i]);
      };
      sends ? post(PMPI_Issend) : post(PMPI_Irecv);
    }
  }

  void deliver() {
    std::vector<Block> kept;
    for (std::size_t i = 0; i < transfers.size(); ++i) {
      const auto [data, bytes, peer, sends] = transfers[i];
      if (sends) continue;
      if (suffers("flip") && bytes > 1) blocks[i].back() ^= 1U;
      if (data != nullptr) std::memcpy(storage_of(data, bytes), blocks[i].data(), bytes);
      if (data == nullptr) kept.push_back(std::move(blocks[i]));
    }
    if (!kept.empty()) finish(kept);
  }

  bool operator()() {
    if (suffers("error")) comm->error = ncclRemoteError;
    if (suffers("error") || suffers("hang")) return false;
    if (requests.empty()) start();
    for (MPI_Request& request : requests) {
      int done = 0;
      PMPI_Test(&request, &done, MPI_STATUS_IGNORE);
      if (done == 0) return false;
    }
    deliver();
    return true;
  }

  void add(Transfer transfer) {
    for (int rank = 0; rank < static_cast<int>(comm->size()); ++rank) {
      if (transfer.peer != everyone && transfer.peer != rank) continue;
      transfers.push_back({transfer.data, transfer.bytes, rank, transfer.sends});
    }
  }

  ncclResult_t enqueue() const {
    if (comm->polls_until_ready > 0) return ncclInvalidUsage;
    doubles::enqueue(stream, slowdown * doubles::transfer_seconds(timed_bytes), *this);
    return ncclSuccess;
  }
};

Operation group;
bool grouping = false;

DataType type_of(ncclDataType_t type) {
  return std::array{DataType::int8,    DataType::uint8,   DataType::int32, DataType::uint32,
                    DataType::int64,   DataType::uint64,  DataType::half,  DataType::float32,
                    DataType::float64, DataType::bfloat16}
      .at(type);
}

std::size_t bytes_of(std::size_t count, ncclDataType_t type) {
  return count * size_of(type_of(type));
}

const unsigned char* block_at(const void* buffer, std::size_t index, std::size_t bytes) {
  return static_cast<const unsigned char*>(buffer) + index * bytes;
}

ncclResult_t point_to_point(Transfer transfer, ncclComm_t comm, cudaStream_t stream) {
  group.comm = comm;
  group.stream = stream;
  group.add(transfer);
  group.timed_bytes += transfer.bytes;
  const long other = comm->world_ranks.at(static_cast<std::size_t>(transfer.peer));
  const long per_host = number("RANKS_PER_HOST", 1);
  if ((transfer.sends ? world_rank() : other) == number("FAKE_SLOW_RANK", -1) &&
      other / per_host != world_rank() / per_host && transfer.bytes > 8) {
    group.slowdown = 4;
  }
  return grouping ? ncclSuccess : std::exchange(group, {}).enqueue();
}

ncclResult_t reduction(Operation operation, void* out, std::size_t bytes, ncclDataType_t type,
                       ncclRedOp_t op) {
  if (out != nullptr) operation.add({nullptr, bytes, everyone, false});
  const Reduction kind =
      std::array{Reduction::sum, Reduction::prod, Reduction::max, Reduction::min, Reduction::avg}
          .at(op);
  operation.finish = [=](const std::vector<Block>& inputs) {
    std::memcpy(storage_of(out, bytes), doubles::reduce(inputs, type_of(type), kind).data(), bytes);
  };
  operation.timed_bytes = bytes;
  return operation.enqueue();
}

}  // namespace

ncclResult_t ncclGetVersion(int* version) {
  *version = NCCL_VERSION_CODE;
  return ncclSuccess;
}
const char* ncclGetErrorString(ncclResult_t result) {
  return result == ncclRemoteError ? "remote process exited or there was a network error" : "fake";
}
const char* ncclGetLastError(ncclComm_t /*comm*/) { return ""; }

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  id->internal[0] = static_cast<char>(world_rank());
  return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank,
                                    ncclConfig_t* config) {
  if (config->blocking != 0) return ncclInvalidUsage;
  std::vector<int> table(static_cast<std::size_t>(ranks), static_cast<int>(world_rank()));
  for (int i = 1; rank == 0 && i < ranks; ++i) {
    int theirs = 0;
    MPI_Status status;
    PMPI_Recv(&theirs, 1, MPI_INT, MPI_ANY_SOURCE, setup_tag, MPI_COMM_WORLD, &status);
    table.at(static_cast<std::size_t>(theirs)) = status.MPI_SOURCE;
  }
  for (std::size_t i = 1; rank == 0 && i < table.size(); ++i) {
    PMPI_Send(table.data(), ranks, MPI_INT, table[i], setup_tag, MPI_COMM_WORLD);
  }
  if (rank != 0) {
    PMPI_Sendrecv(&rank, 1, MPI_INT, id.internal[0], setup_tag, table.data(), ranks, MPI_INT,
                  id.internal[0], setup_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  *comm = new ncclComm{rank, table};
  return ncclInProgress;
}

ncclResult_t ncclCommSplit(ncclComm_t comm, int /*colour*/, int /*key*/, ncclComm_t* child,
                           ncclConfig_t* /*config*/) {
  if (comm->polls_until_ready > 0) return ncclInvalidUsage;
  *child = new ncclComm{comm->rank, comm->world_ranks};
  return ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* state) {
  if (comm->polls_until_ready > 0 && !suffers("init_hang")) --comm->polls_until_ready;
  *state = comm->polls_until_ready > 0 ? ncclInProgress : comm->error;
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  delete comm;
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  std::fputs("fake NCCL: aborted\n", stderr);
  return ncclCommDestroy(comm);
}

ncclResult_t ncclGroupStart() {
  grouping = true;
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  grouping = false;
  return group.comm == nullptr ? ncclSuccess : std::exchange(group, {}).enqueue();
}

ncclResult_t ncclSend(const void* data, std::size_t count, ncclDataType_t type, int peer,
                      ncclComm_t comm, cudaStream_t stream) {
  return point_to_point({data, bytes_of(count, type), peer, true}, comm, stream);
}

ncclResult_t ncclRecv(void* data, std::size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  return point_to_point({data, bytes_of(count, type), peer, false}, comm, stream);
}

ncclResult_t ncclAllReduce(const void* in, void* out, std::size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  Operation operation{comm, stream};
  operation.add({in, bytes_of(count, type), everyone, true});
  return reduction(operation, out, bytes_of(count, type), type, op);
}

ncclResult_t ncclReduce(const void* in, void* out, std::size_t count, ncclDataType_t type,
                        ncclRedOp_t op, int root, ncclComm_t comm, cudaStream_t stream) {
  Operation operation{comm, stream};
  operation.add({in, bytes_of(count, type), root, true});
  return reduction(operation, comm->rank == root ? out : nullptr, bytes_of(count, type), type, op);
}

ncclResult_t ncclReduceScatter(const void* in, void* out, std::size_t count, ncclDataType_t type,
                               ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  const std::size_t bytes = bytes_of(count, type);
  Operation operation{comm, stream};
  for (std::size_t i = 0; i < comm->size(); ++i) {
    operation.add({block_at(in, i, bytes), bytes, static_cast<int>(i), true});
  }
  return reduction(operation, out, bytes, type, op);
}

ncclResult_t ncclAllGather(const void* in, void* out, std::size_t count, ncclDataType_t type,
                           ncclComm_t comm, cudaStream_t stream) {
  const std::size_t bytes = bytes_of(count, type);
  Operation operation{.comm = comm, .stream = stream, .timed_bytes = bytes * comm->size()};
  operation.add({in, bytes, everyone, true});
  for (std::size_t i = 0; i < comm->size(); ++i) {
    operation.add({block_at(out, i, bytes), bytes, static_cast<int>(i), false});
  }
  return operation.enqueue();
}

ncclResult_t ncclBroadcast(const void* in, void* out, std::size_t count, ncclDataType_t type,
                           int root, ncclComm_t comm, cudaStream_t stream) {
  const std::size_t bytes = bytes_of(count, type);
  Operation operation{.comm = comm, .stream = stream, .timed_bytes = bytes};
  if (comm->rank == root) operation.add({in, bytes, everyone, true});
  operation.add({out, bytes, root, false});
  return operation.enqueue();
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
