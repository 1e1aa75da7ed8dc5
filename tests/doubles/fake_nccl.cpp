// A double of libnccl.so.2. It moves the data with MPI once the stream is waited on. A send waits
// for its receive, so calls that need a group and lack one deadlock, as they do in NCCL.
//
//   FAKE_NCCL_FAULT       init_hang, hang, error (an asynchronous one) or flip, on FAULT_RANK (1)
//   FAKE_NCCL_AFTER       operations to let pass before a hang or an error (0)
//   FAKE_NCCL_START_MS    how long a communicator takes to start
//   FAKE_NCCL_CONNECT_MS  the same for its first use of each peer, and of each algorithm
//   FAKE_NCCL_VERSION     as ncclGetVersion gives it
//   FAKE_CLUSTER          the hosts and their faults; see fake_cluster.hpp
#include <mpi.h>
#include <nccl.h>

#include <chrono>
#include <cstdio>
#include <memory>
#include <set>
#include <thread>
#include <utility>

#include "environment.hpp"
#include "fake_gpu.hpp"
#include "nccl_log.hpp"
#include "reduce.hpp"

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
struct ncclComm {
  int rank = 0;
  std::vector<int> world_ranks;
  int channels_per_peer = 0;
  std::chrono::steady_clock::time_point ready;
  int polls_until_ready = 3;
  ncclResult_t error = ncclSuccess;
  std::set<std::pair<std::string_view, int>> connected;
  std::shared_ptr<bool> is_aborted = std::make_shared<bool>();

  [[nodiscard]] std::size_t size() const { return world_ranks.size(); }
  [[nodiscard]] int world_rank_of(int peer) const {
    return world_ranks.at(static_cast<std::size_t>(peer));
  }
};

namespace {

using commgauge::DataType;
using commgauge::Reduction;
using doubles::Block;
using doubles::host_of;
using doubles::number;
using doubles::storage_of;
using doubles::world_rank;

constexpr int setup_tag = 7000;
constexpr int data_tag = 7001;
constexpr int everyone = -1;

bool suffers(std::string_view fault) {
  return doubles::text("FAKE_NCCL_FAULT") == fault && world_rank() == number("FAULT_RANK", 1);
}

int own_rank() { return static_cast<int>(world_rank()); }

// graph/paths.cc: every peer gets as few channels as the worst, and a peer on the network loses
// its second once the communicator has more ranks than its channels have room for.
int channels_per_peer(const std::vector<int>& ranks, [[maybe_unused]] const ncclConfig_t& config) {
  if (host_of(ranks.front()) == host_of(ranks.back())) return 16;
  constexpr long channels = 4;
  long chosen = 0;
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 28, 0)
  if (number("FAKE_NCCL_VERSION", NCCL_VERSION_CODE) >= NCCL_VERSION(2, 28, 0))
    chosen = config.nChannelsPerNetPeer;
#endif
  static const long by_setting = number("NCCL_NCHANNELS_PER_NET_PEER", 0);
  if (by_setting > 0) chosen = by_setting;
  if (chosen <= 0) chosen = 2 * std::ssize(ranks) > 4 * channels ? 1 : 2;
  return static_cast<int>(std::min(chosen, channels));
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
  std::string_view algorithm;  // of a collective
  double bus_factor = 1;
  std::size_t block_bytes = 0;  // where each rank has its own part of a buffer
  std::shared_ptr<bool> is_aborted;
  std::vector<Block> blocks;
  std::vector<MPI_Request> requests;

  void start() {
    blocks.resize(transfers.size());
    requests.resize(transfers.size());
    for (std::size_t i = 0; i < transfers.size(); ++i) {
      const auto [data, bytes, peer, sends] = transfers[i];
      const int other = comm->world_rank_of(peer);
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
    if (*is_aborted) return true;
    static long operations = 0;
    const bool is_due = operations >= number("FAKE_NCCL_AFTER", 0);
    if (is_due && suffers("error")) comm->error = ncclRemoteError;
    if (is_due && (suffers("error") || suffers("hang"))) return false;
    if (requests.empty() && !std::ranges::all_of(connections(), [](std::pair<int, int> ends) {
          return doubles::delivers(ends.first, ends.second);
        }))
      return false;
    if (requests.empty()) start();
    for (MPI_Request& request : requests) {
      int done = 0;
      PMPI_Test(&request, &done, MPI_STATUS_IGNORE);
      if (done == 0) return false;
    }
    deliver();
    ++operations;
    return true;
  }

  void add(Transfer transfer) {
    for (int rank = 0; rank < static_cast<int>(comm->size()); ++rank) {
      if (transfer.peer != everyone && transfer.peer != rank) continue;
      transfers.push_back({transfer.data, transfer.bytes, rank, transfer.sends});
    }
  }

  // Who sends to whom. A collective's rings leave each host on every rail.
  [[nodiscard]] std::vector<std::pair<int, int>> connections() const {
    std::vector<std::pair<int, int>> ends;
    for (const Transfer& transfer : transfers) {
      const int other = comm->world_rank_of(transfer.peer);
      const bool is_ring = host_of(other) == host_of(own_rank()) ||
                           doubles::gpu_of(other) == doubles::gpu_of(own_rank());
      if (other == own_rank() || (!algorithm.empty() && !is_ring)) continue;
      ends.push_back(transfer.sends ? std::pair{own_rank(), other} : std::pair{other, own_rank()});
    }
    return ends;
  }

  // The call returns only once its peers, or its algorithm for that size, are connected.
  [[nodiscard]] ncclResult_t connect() const {
    bool is_new = !algorithm.empty() &&
                  comm->connected.emplace(algorithm, timed_bytes > 32768 ? 1 : 0).second;
    for (const auto& [from, to] : connections()) {
      if (!comm->connected.emplace(from == own_rank() ? "to" : "from", from + to).second) continue;
      is_new = true;
      const bool is_local = host_of(from) == host_of(to);
      // A peer that the task's cgroup hides cannot be mapped.
      if (is_local && number("FAKE_GPU_PER_TASK", 0) != 0) return ncclUnhandledCudaError;
      if (doubles::usable_nics(host_of(from)).empty() != doubles::usable_nics(host_of(to)).empty())
        return ncclRemoteError;
      doubles::log_connection(from, to);
    }
    if (is_new)
      std::this_thread::sleep_for(std::chrono::milliseconds(number("FAKE_NCCL_CONNECT_MS", 0)));
    return ncclSuccess;
  }

  // Blocks that are not aligned to 16 bytes are copied a few bytes at a time.
  [[nodiscard]] double seconds() const {
    if (!doubles::has_cluster()) return doubles::transfer_seconds(timed_bytes);
    const double penalty = block_bytes % 16 == 0 ? 1 : 3;
    if (!algorithm.empty()) {
      return doubles::latency_s + penalty * bus_factor * static_cast<double>(timed_bytes) /
                                      doubles::ring_GBps(comm->world_ranks) / 1e9;
    }
    const bool is_all_to_all =
        std::ranges::any_of(transfers, [&](const Transfer& one) { return one.peer == comm->rank; });
    std::array<double, 4> busy_s{};  // each way, inside the host and beyond it
    for (const auto& [data, bytes, peer, sends] : transfers) {
      const int other = comm->world_rank_of(peer);
      if (other == own_rank()) continue;
      if (sends && bytes > 8 && !is_all_to_all) doubles::post_flow(other);
      const double rate = doubles::flow_GBps(sends ? own_rank() : other, sends ? other : own_rank(),
                                             comm->channels_per_peer, is_all_to_all);
      busy_s.at((sends ? 2U : 0U) + (host_of(other) == host_of(own_rank()) ? 1U : 0U)) +=
          static_cast<double>(bytes) / rate / 1e9 * (is_all_to_all && bytes % 16 != 0 ? 3 : 1);
    }
    return doubles::latency_s + std::ranges::max(busy_s);
  }

  ncclResult_t enqueue() {
    if (comm->polls_until_ready > 0) return ncclInvalidUsage;
    if (const ncclResult_t result = connect(); result != ncclSuccess) {
      doubles::log_line("WARN", "transport.cc: the connection failed");
      return result;
    }
    is_aborted = comm->is_aborted;
    doubles::enqueue(stream, seconds(), *this);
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

double share_of_others(ncclComm_t comm) { return 1 - 1 / static_cast<double>(comm->size()); }

Operation in_blocks(std::string_view algorithm, std::size_t bytes, ncclComm_t comm,
                    cudaStream_t stream) {
  return {.comm = comm,
          .stream = stream,
          .timed_bytes = bytes * comm->size(),
          .algorithm = algorithm,
          .bus_factor = share_of_others(comm),
          .block_bytes = bytes};
}

ncclResult_t point_to_point(Transfer transfer, ncclComm_t comm, cudaStream_t stream) {
  group.comm = comm;
  group.stream = stream;
  group.add(transfer);
  group.timed_bytes += transfer.bytes;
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
  return operation.enqueue();
}

}  // namespace

// Every rank asks this first. In a job on Gloo, nothing else starts the MPI that moves the data.
ncclResult_t ncclGetVersion(int* version) {
  int has_started = 0;
  PMPI_Initialized(&has_started);
  if (has_started == 0) {
    PMPI_Init(nullptr, nullptr);
    std::atexit([] { PMPI_Finalize(); });
  }
  *version = static_cast<int>(number("FAKE_NCCL_VERSION", NCCL_VERSION_CODE));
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
  doubles::log_devices();
  *comm = new ncclComm{rank, table, channels_per_peer(table, *config),
                       std::chrono::steady_clock::now() +
                           std::chrono::milliseconds(number("FAKE_NCCL_START_MS", 0))};
  return ncclInProgress;
}

ncclResult_t ncclCommSplit(ncclComm_t comm, int /*colour*/, int /*key*/, ncclComm_t* child,
                           ncclConfig_t* config) {
  if (comm->polls_until_ready > 0) return ncclInvalidUsage;
  *child =
      new ncclComm{comm->rank, comm->world_ranks, channels_per_peer(comm->world_ranks, *config)};
  return ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* state) {
  if (comm->polls_until_ready > 0 && !suffers("init_hang") &&
      std::chrono::steady_clock::now() >= comm->ready)
    --comm->polls_until_ready;
  *state = comm->polls_until_ready > 0 ? ncclInProgress : comm->error;
  return ncclSuccess;
}

// init.cc: this and an abort both wait until no graph refers to the communicator.
ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  while (doubles::live_graphs() > 0) pause();
  delete comm;
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  *comm->is_aborted = true;
  ncclCommDestroy(comm);
  std::fputs("fake NCCL: aborted\n", stderr);
  return ncclSuccess;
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
  Operation operation{.comm = comm,
                      .stream = stream,
                      .timed_bytes = bytes_of(count, type),
                      .algorithm = "allreduce",
                      .bus_factor = 2 * share_of_others(comm)};
  operation.add({in, bytes_of(count, type), everyone, true});
  return reduction(operation, out, bytes_of(count, type), type, op);
}

ncclResult_t ncclReduce(const void* in, void* out, std::size_t count, ncclDataType_t type,
                        ncclRedOp_t op, int root, ncclComm_t comm, cudaStream_t stream) {
  Operation operation{
      .comm = comm, .stream = stream, .timed_bytes = bytes_of(count, type), .algorithm = "reduce"};
  operation.add({in, bytes_of(count, type), root, true});
  return reduction(operation, comm->rank == root ? out : nullptr, bytes_of(count, type), type, op);
}

ncclResult_t ncclReduceScatter(const void* in, void* out, std::size_t count, ncclDataType_t type,
                               ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  const std::size_t bytes = bytes_of(count, type);
  Operation operation = in_blocks("reduce_scatter", bytes, comm, stream);
  for (std::size_t i = 0; i < comm->size(); ++i) {
    operation.add({block_at(in, i, bytes), bytes, static_cast<int>(i), true});
  }
  return reduction(operation, out, bytes, type, op);
}

ncclResult_t ncclAllGather(const void* in, void* out, std::size_t count, ncclDataType_t type,
                           ncclComm_t comm, cudaStream_t stream) {
  const std::size_t bytes = bytes_of(count, type);
  Operation operation = in_blocks("allgather", bytes, comm, stream);
  operation.add({in, bytes, everyone, true});
  for (std::size_t i = 0; i < comm->size(); ++i) {
    operation.add({block_at(out, i, bytes), bytes, static_cast<int>(i), false});
  }
  return operation.enqueue();
}

ncclResult_t ncclBroadcast(const void* in, void* out, std::size_t count, ncclDataType_t type,
                           int root, ncclComm_t comm, cudaStream_t stream) {
  const std::size_t bytes = bytes_of(count, type);
  Operation operation{
      .comm = comm, .stream = stream, .timed_bytes = bytes, .algorithm = "broadcast"};
  if (comm->rank == root) operation.add({in, bytes, everyone, true});
  operation.add({out, bytes, root, false});
  return operation.enqueue();
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
