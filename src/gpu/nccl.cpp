#include "gpu/nccl.hpp"

#include <fmt/format.h>

#include <array>
#include <chrono>
#include <cstring>
#include <thread>
#include <utility>

namespace commgauge::gpu {
namespace {

std::string describe(ncclResult_t result, const char* call) {
  const std::string_view detail = nccl().ncclGetLastError(nullptr);
  return fmt::format("{} failed: {}{}{}", call, nccl().ncclGetErrorString(result),
                     detail.empty() ? "" : ": ", detail);
}

// NCCL gives a peer on the network two channels, and only one in a large communicator, which is
// far too few for a NIC. Before 2.28 only a setting changes that, and it then holds for every
// all-to-all as well, so it only keeps the two.
void widen_peers([[maybe_unused]] ncclConfig_t& config) {
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 28, 0)
  if (int version = 0;
      nccl().ncclGetVersion(&version) == ncclSuccess && version >= NCCL_VERSION(2, 28, 0)) {
    config.nChannelsPerNetPeer = 8;
    return;
  }
#endif
  setenv("NCCL_NCHANNELS_PER_NET_PEER", "2", 0);
}

ncclConfig_t configuration(bool blocking, bool for_pairs) {
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = blocking ? 1 : 0;
  config.splitShare = 1;
  if (for_pairs) widen_peers(config);
  return config;
}

}  // namespace

const NcclApi& nccl() {
  static const NcclApi api;
  return api;
}

std::string nccl_version() {
  int version = 0;
  nccl().ncclGetVersion(&version);
  return fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
}

std::string new_nccl_id() {
  ncclUniqueId id{};
  const ncclResult_t result = nccl().ncclGetUniqueId(&id);
  if (result != ncclSuccess) throw Error(describe(result, "ncclGetUniqueId"));
  return {id.internal, sizeof id.internal};
}

ncclDataType_t nccl_type(DataType type) {
  return std::array{ncclInt8,   ncclUint8,   ncclInt32,    ncclUint32,  ncclInt64,
                    ncclUint64, ncclFloat16, ncclBfloat16, ncclFloat32, ncclFloat64}
      .at(static_cast<std::size_t>(type));
}

ncclRedOp_t nccl_operator(Reduction reduction) {
  return std::array{ncclSum, ncclProd, ncclMin, ncclMax, ncclAvg}.at(
      static_cast<std::size_t>(reduction));
}

void NcclCommunicator::start(const std::string& id, int rank, int ranks) {
  ncclUniqueId unique{};
  id.copy(unique.internal, sizeof unique.internal);
  ncclConfig_t config = configuration(false, for_pairs_);
  ncclResult_t result = nccl().ncclCommInitRankConfig(&parent_, ranks, unique, rank, &config);
  settle(parent_, result, "ncclCommInitRankConfig");
  config = configuration(true, for_pairs_);
  result = nccl().ncclCommSplit(parent_, 0, rank, &child_, &config);
  settle(parent_, result == ncclSuccess ? ncclInProgress : result, "ncclCommSplit");
  if (child_ == nullptr) throw Error("ncclCommSplit gave no communicator");
  settle(child_, ncclInProgress, "ncclCommSplit");
}

NcclCommunicator::~NcclCommunicator() {
  if (std::uncaught_exceptions() > 0) abort();
  for (ncclComm_t comm : {child_, parent_}) {
    if (comm != nullptr) nccl().ncclCommDestroy(comm);
  }
}

ncclResult_t NcclCommunicator::poll(ncclComm_t comm) {
  if (give_up_()) throw Error("NCCL made no progress, and its communicator was aborted");
  ncclResult_t state = ncclSuccess;
  const ncclResult_t result = nccl().ncclCommGetAsyncError(comm, &state);
  return result == ncclSuccess ? state : result;
}

void NcclCommunicator::settle(ncclComm_t comm, ncclResult_t result, const char* call) {
  while (result == ncclInProgress) {
    std::this_thread::yield();
    result = poll(comm);
  }
  if (result != ncclSuccess) throw Error(describe(result, call));
}

void NcclCommunicator::wait(const Stream& stream, double most_s) {
  const auto start = std::chrono::steady_clock::now();
  // The last round asks for errors too: a kernel can end because of one.
  for (bool idle = false; !idle;) {
    idle = stream.is_idle();
    settle(poll(child_), "an NCCL operation");
    if (!idle &&
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() > most_s)
      throw Error(fmt::format("no NCCL message arrived within {:g} s", most_s));
    if (!idle) std::this_thread::yield();  // NCCL's proxy thread may share this core
  }
}

void NcclCommunicator::abort() noexcept {
  for (ncclComm_t* comm : {&child_, &parent_}) {
    if (*comm != nullptr) nccl().ncclCommAbort(std::exchange(*comm, nullptr));
  }
}

}  // namespace commgauge::gpu
