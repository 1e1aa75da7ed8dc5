// One-sided patterns on MPI: a passive target, and MPI_Win_flush, as in OSU.
#pragma once

#include "measure/backends/mpi/mpi_backend.hpp"
#include "measure/engine/arena.hpp"

namespace commgauge {

// The memory that a rank lends to its peer. Both need one arena of the same size for each task, so
// they come to make and to free their windows together.
class Lender {
 public:
  explicit Lender(const Control& pair)
      : comm_(communicator_of(pair)), is_target_(pair.rank() == 1) {}

  // As in OSU, the library allocates the target's memory, and the initiator's is ordinary.
  ArenaMaker own_arenas(Heartbeat& heartbeat);
  ArenaMaker lending(ArenaMaker arenas);

  [[nodiscard]] MPI_Win window() const { return window_; }
  [[nodiscard]] MPI_Aint place_of(Span part) const { return part.data() - base_; }

 private:
  std::unique_ptr<Arena> open(int code, std::unique_ptr<Arena> arena);

  MPI_Comm comm_;
  bool is_target_;
  MPI_Win window_ = MPI_WIN_NULL;
  const unsigned char* base_ = nullptr;
};

class WindowBackend : public MpiClock {
 public:
  explicit WindowBackend(std::shared_ptr<const Lender> lender) : lender_(std::move(lender)) {}

  static std::string why_unsupported(const Task& task);
  void prepare(const Task& /*task*/, Buffers /*arenas*/) {}

  void put(Span part, int peer) const {
    const auto count = static_cast<int>(part.size());
    COMMGAUGE_MPI(MPI_Put, part.data(), count, MPI_BYTE, peer, lender_->place_of(part), count,
                  MPI_BYTE, lender_->window());
  }
  void get(Span part, int peer) const {
    const auto count = static_cast<int>(part.size());
    COMMGAUGE_MPI(MPI_Get, part.data(), count, MPI_BYTE, peer, lender_->place_of(part), count,
                  MPI_BYTE, lender_->window());
  }
  void flush(int peer) const { COMMGAUGE_MPI(MPI_Win_flush, peer, lender_->window()); }

 private:
  std::shared_ptr<const Lender> lender_;
};

}  // namespace commgauge
