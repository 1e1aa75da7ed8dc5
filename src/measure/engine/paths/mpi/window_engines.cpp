// Both ranks need one arena of the same size for each task, so they come to open and to free their
// windows together.
#include "measure/engine/paths/window_engines.hpp"

#include "measure/backends/mpi/window_backend.hpp"
#include "measure/engine/paths/timed_loop.hpp"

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

std::unique_ptr<Arena> lend(int code, std::unique_ptr<Arena> arena, LentMemory& lent) {
  if (code != MPI_SUCCESS) {
    throw std::runtime_error(
        std::string(mpi::Error(code, "opening a window for put and get").what()) +
        "; over TCP, Open MPI 4 needs --mca osc pt2pt, and no --thread-multiple");
  }
  COMMGAUGE_MPI(MPI_Win_set_errhandler, lent.window, MPI_ERRORS_RETURN);
  COMMGAUGE_MPI(MPI_Win_lock_all, 0, lent.window);
  lent.base = arena->span().data();
  return std::make_unique<LentArena>(std::move(arena), lent.window);
}

// As in OSU, the library allocates the target's memory, and the initiator's is ordinary.
std::unique_ptr<Arena> allocate_window(const Control& pair, Bytes bytes, Heartbeat& heartbeat,
                                       LentMemory& lent) {
  const bool is_target = pair.rank() == 1;
  unsigned char* memory = nullptr;
  const int code =
      MPI_Win_allocate(is_target ? static_cast<MPI_Aint>(bytes) : 0, 1, MPI_INFO_NULL,
                       communicator_of(pair), static_cast<void*>(&memory), &lent.window);
  HostAllocation own = is_target ? HostAllocation(memory, [](unsigned char* /*of_the_window*/) {})
                                 : allocate_pages(bytes);
  return lend(code, host_arena(std::move(own), bytes, heartbeat), lent);
}

std::unique_ptr<Arena> create_window(const Control& pair, std::unique_ptr<Arena> arena,
                                     LentMemory& lent) {
  const Span all = arena->span();
  const int code = MPI_Win_create(all.data(), static_cast<MPI_Aint>(all.size()), 1, MPI_INFO_NULL,
                                  communicator_of(pair), &lent.window);
  return lend(code, std::move(arena), lent);
}

}  // namespace

std::string why_unsupported_on_windows(const Task& task) {
  return EngineFor<WindowBackend>::why_unsupported(task);
}

std::unique_ptr<Engine> window_engine(const Control& pair, Path path, Heartbeat& heartbeat,
                                      const ArenaMaker& arenas) {
  const auto lent = std::make_shared<LentMemory>();
  const ArenaMaker windows = [&pair, &heartbeat, arenas, lent](Bytes bytes) {
    return arenas ? create_window(pair, arenas(bytes), *lent)
                  : allocate_window(pair, bytes, heartbeat, *lent);
  };
  return std::make_unique<EngineFor<WindowBackend>>(Workspace(windows, windows), path, heartbeat,
                                                    lent);
}

}  // namespace commgauge
