// One-sided patterns on MPI: a passive target, and MPI_Win_flush, as in OSU.
#pragma once

#include "measure/backends/mpi/mpi_backend.hpp"

namespace commgauge {

// The window that is open, and this rank's mirror image of what its peer lends.
struct LentMemory {
  MPI_Win window = MPI_WIN_NULL;
  const unsigned char* base = nullptr;
};

class WindowBackend : public MpiClock {
 public:
  explicit WindowBackend(std::shared_ptr<const LentMemory> lent) : lent_(std::move(lent)) {}

  static std::string why_unsupported(const Task& task) {
    if (task.path.memory == MemoryKind::cuda_staged)
      return "put and get cannot copy through host memory; they need a CUDA-aware MPI, or --memory "
             "pinned";
    return task.bytes > INT_MAX
               ? "MPI limits put and get to 32-bit counts; keep their size below 2 GiB"
               : "";
  }
  void prepare(const Task& /*task*/, Buffers /*arenas*/) {}

  void put(Span part, int peer) const {
    const auto count = static_cast<int>(part.size());
    COMMGAUGE_MPI(MPI_Put, part.data(), count, MPI_BYTE, peer, part.data() - lent_->base, count,
                  MPI_BYTE, lent_->window);
  }
  void get(Span part, int peer) const {
    const auto count = static_cast<int>(part.size());
    COMMGAUGE_MPI(MPI_Get, part.data(), count, MPI_BYTE, peer, part.data() - lent_->base, count,
                  MPI_BYTE, lent_->window);
  }
  void flush(int peer) const { COMMGAUGE_MPI(MPI_Win_flush, peer, lent_->window); }

 private:
  std::shared_ptr<const LentMemory> lent_;
};

}  // namespace commgauge
