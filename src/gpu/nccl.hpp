// NCCL's entry points, and a communicator that can be abandoned.
#pragma once

#include <nccl.h>

#include <functional>
#include <limits>
#include <string>

#include "commgauge/data_type.hpp"
#include "gpu/stream.hpp"

namespace commgauge::gpu {

struct NcclApi {
  SharedLibrary library{"libnccl.so.2",
                        "the NCCL library was not found; add its folder to LD_LIBRARY_PATH"};
  COMMGAUGE_IMPORT(ncclGetVersion);
  COMMGAUGE_IMPORT(ncclGetErrorString);
  COMMGAUGE_IMPORT(ncclGetLastError);
  COMMGAUGE_IMPORT(ncclGetUniqueId);
  COMMGAUGE_IMPORT(ncclCommInitRankConfig);
  COMMGAUGE_IMPORT(ncclCommSplit);
  COMMGAUGE_IMPORT(ncclCommGetAsyncError);
  COMMGAUGE_IMPORT(ncclCommAbort);
  COMMGAUGE_IMPORT(ncclCommDestroy);
  COMMGAUGE_IMPORT(ncclGroupStart);
  COMMGAUGE_IMPORT(ncclGroupEnd);
  COMMGAUGE_IMPORT(ncclSend);
  COMMGAUGE_IMPORT(ncclRecv);
  COMMGAUGE_IMPORT(ncclAllReduce);
  COMMGAUGE_IMPORT(ncclAllGather);
  COMMGAUGE_IMPORT(ncclReduceScatter);
  COMMGAUGE_IMPORT(ncclBroadcast);
  COMMGAUGE_IMPORT(ncclReduce);
};

// Loads NCCL once. Throws Unavailable, saying what is missing.
const NcclApi& nccl();

// Of the loaded library, which need not be the header's.
std::string nccl_version();

// The bytes that rank 0 makes and every rank passes to NcclCommunicator.
std::string new_nccl_id();

ncclDataType_t nccl_type(DataType type);
ncclRedOp_t nccl_operator(Reduction reduction);

// NCCL is initialised non-blocking, so that a start-up that never ends can be aborted. Such a
// communicator starts a thread for every call, though, and that would be timed. So operations run
// on a blocking child, which shares the parent's connections and abort flag.
//
// An abort waits until no graph refers to the communicator. So a failure only throws Error, and the
// abort comes as this is unwound, after the graphs.
class NcclCommunicator {
 public:
  // Every wait polls `give_up`. With `for_pairs`, each peer gets enough channels to fill a NIC.
  NcclCommunicator(bool for_pairs, std::function<bool()> give_up)
      : for_pairs_(for_pairs), give_up_(std::move(give_up)) {}
  NcclCommunicator(const NcclCommunicator&) = delete;
  NcclCommunicator& operator=(const NcclCommunicator&) = delete;
  ~NcclCommunicator();

  void start(const std::string& id, int rank, int ranks);
  // Ends the work on the GPU. It can then start again.
  void abort() noexcept;

  [[nodiscard]] ncclComm_t get() const { return child_; }

  // Takes the result of a call on get(), and returns once that call is enqueued.
  void settle(ncclResult_t result, const char* call) {
    if (result != ncclSuccess) [[unlikely]] {
      settle(child_, result, call);
    }
  }

  // Network errors are asynchronous and can leave a kernel waiting for ever, so this polls both.
  void wait(const Stream& stream, double most_s = std::numeric_limits<double>::infinity());

 private:
  void settle(ncclComm_t comm, ncclResult_t result, const char* call);
  ncclResult_t poll(ncclComm_t comm);

  bool for_pairs_;
  std::function<bool()> give_up_;
  ncclComm_t parent_ = nullptr;
  ncclComm_t child_ = nullptr;
};

}  // namespace commgauge::gpu
