#include "measure/backends/mpi/window_backend.hpp"

#include <climits>

namespace commgauge {
namespace {

// What a rank writes into its window, or reads from it, counts only across an MPI_Win_sync.
class LentArena final : public Arena {
 public:
  LentArena(std::unique_ptr<Arena> arena, MPI_Win window)
      : arena_(std::move(arena)), window_(window) {}

  [[nodiscard]] Span span() const override { return arena_->span(); }
  void fill(Span part, const payload::Content& content) override { arena_->fill(part, content); }
  void check(Span part, const payload::Content& content) override {
    COMMGAUGE_MPI(MPI_Win_sync, window_.get());
    arena_->check(part, content);
  }
  std::optional<WrongByte> finish() override {
    const std::optional<WrongByte> wrong = arena_->finish();
    COMMGAUGE_MPI(MPI_Win_sync, window_.get());
    return wrong;
  }

 private:
  std::unique_ptr<Arena> arena_;
  mpi::OpenWindow window_;
};

}  // namespace

std::unique_ptr<Arena> Lender::open(int code, std::unique_ptr<Arena> arena) {
  if (code != MPI_SUCCESS) {
    throw std::runtime_error(
        std::string(mpi::Error(code, "opening a window for put and get").what()) +
        "; over TCP, Open MPI 4 needs --mca osc pt2pt, and no --thread-multiple");
  }
  COMMGAUGE_MPI(MPI_Win_set_errhandler, window_, MPI_ERRORS_RETURN);
  COMMGAUGE_MPI(MPI_Win_lock_all, 0, window_);
  base_ = arena->span().data();
  return std::make_unique<LentArena>(std::move(arena), window_);
}

ArenaMaker Lender::own_arenas(Heartbeat& heartbeat) {
  return [this, &heartbeat](Bytes bytes) {
    unsigned char* memory = nullptr;
    const int code = MPI_Win_allocate(is_target_ ? static_cast<MPI_Aint>(bytes) : 0, 1,
                                      MPI_INFO_NULL, comm_, static_cast<void*>(&memory), &window_);
    HostAllocation own = is_target_
                             ? HostAllocation(memory, [](unsigned char* /*of_the_window*/) {})
                             : allocate_pages(bytes);
    return open(code, host_arena(std::move(own), bytes, heartbeat));
  };
}

ArenaMaker Lender::lending(ArenaMaker arenas) {
  return [this, arenas = std::move(arenas)](Bytes bytes) {
    std::unique_ptr<Arena> arena = arenas(bytes);
    const int code = MPI_Win_create(arena->span().data(), static_cast<MPI_Aint>(bytes), 1,
                                    MPI_INFO_NULL, comm_, &window_);
    return open(code, std::move(arena));
  };
}

std::string WindowBackend::why_unsupported(const Task& task) {
  if (task.path.memory == MemoryKind::cuda_staged)
    return "put and get cannot be staged; they need a CUDA-aware MPI, or --memory pinned";
  return task.bytes > INT_MAX ? "put and get count in int; keep their size below 2 GiB" : "";
}

}  // namespace commgauge
