#include "gpu/nccl.hpp"

#include <fmt/format.h>

#include <array>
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

ncclConfig_t configuration(bool blocking) {
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = blocking ? 1 : 0;
  config.splitShare = 1;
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

NcclCommunicator::NcclCommunicator(const std::string& id, int rank, int ranks,
                                   std::function<bool()> give_up)
    : give_up_(std::move(give_up)) {
  ncclUniqueId unique{};
  id.copy(unique.internal, sizeof unique.internal);
  ncclConfig_t config = configuration(false);
  ncclResult_t result = nccl().ncclCommInitRankConfig(&parent_, ranks, unique, rank, &config);
  settle(parent_, result, "ncclCommInitRankConfig");
  config = configuration(true);
  result = nccl().ncclCommSplit(parent_, 0, rank, &child_, &config);
  settle(parent_, result == ncclSuccess ? ncclInProgress : result, "ncclCommSplit");
  if (child_ == nullptr) abort_and_throw("ncclCommSplit gave no communicator");
  settle(child_, ncclInProgress, "ncclCommSplit");
}

NcclCommunicator::~NcclCommunicator() {
  if (std::uncaught_exceptions() > 0) abort();
  for (ncclComm_t comm : {child_, parent_}) {
    if (comm != nullptr) nccl().ncclCommDestroy(comm);
  }
}

ncclResult_t NcclCommunicator::poll(ncclComm_t comm) {
  if (give_up_()) abort_and_throw("NCCL made no progress, and its communicator was aborted");
  ncclResult_t state = ncclSuccess;
  const ncclResult_t result = nccl().ncclCommGetAsyncError(comm, &state);
  return result == ncclSuccess ? state : result;
}

void NcclCommunicator::settle(ncclComm_t comm, ncclResult_t result, const char* call) {
  while (result == ncclInProgress) {
    std::this_thread::yield();
    result = poll(comm);
  }
  if (result != ncclSuccess) abort_and_throw(describe(result, call));
}

void NcclCommunicator::wait(const Stream& stream) {
  // The last round asks for errors too: a kernel can end because of one.
  for (bool idle = false; !idle;) {
    idle = stream.is_idle();
    settle(poll(child_), "an NCCL operation");
    if (!idle) std::this_thread::yield();  // NCCL's proxy thread may share this core
  }
}

void NcclCommunicator::abort() noexcept {
  for (ncclComm_t* comm : {&child_, &parent_}) {
    if (*comm != nullptr) nccl().ncclCommAbort(std::exchange(*comm, nullptr));
  }
}

void NcclCommunicator::abort_and_throw(const std::string& why) {
  abort();
  throw Error(why);
}

}  // namespace commgauge::gpu
