#include "measure/engine/paths/gpu_engines.hpp"

#include "host/nccl_log.hpp"
#include "measure/backends/cuda/staged_backend.hpp"
#include "measure/backends/cuda/stream_backend.hpp"
#include "measure/engine/paths/host_backends.hpp"
#include "measure/engine/paths/timed_loop.hpp"
#include "measure/engine/paths/window_engines.hpp"

#ifdef COMMGAUGE_HAVE_NCCL
#include "measure/backends/cuda/nccl_backend.hpp"
#endif

namespace commgauge {
namespace {

class DeviceArena final : public Arena {
 public:
  DeviceArena(const gpu::Device& device, Bytes bytes)
      : device_(device), memory_(gpu::allocate_device(bytes)), bytes_(bytes) {}

  [[nodiscard]] Span span() const override { return {memory_.get(), bytes_}; }
  void fill(Span part, const payload::Content& content) override {
    device_.fill(part.data(), part.size(), content, device_.stream());
  }
  void check(Span part, const payload::Content& content) override {
    device_.check(part.data(), part.size(), content);
  }
  std::optional<WrongByte> finish() override {
    const auto wrong = device_.take_wrong_byte();
    if (!wrong) return std::nullopt;
    return WrongByte{wrong->address, wrong->value};
  }

 private:
  const gpu::Device& device_;
  gpu::Allocation memory_;
  Bytes bytes_;
};

// What every factory needs to build an engine.
struct Supplies {
  const gpu::Device& device;
  Heartbeat& heartbeat;

  [[nodiscard]] ArenaMaker arenas(bool pinned) const {
    if (pinned) return host_arenas(heartbeat, gpu::allocate_pinned);
    return [&owner = device](Bytes bytes) { return std::make_unique<DeviceArena>(owner, bytes); };
  }

  template <class B, class... Arguments>
  std::unique_ptr<Engine> engine(Path path, Arguments&... arguments) const {
    const ArenaMaker both = arenas(path.memory == MemoryKind::pinned);
    return std::make_unique<EngineFor<B>>(Workspace(both, both), path, heartbeat, arguments...);
  }
};

class CopyEngines final : public EngineFactory {
 public:
  explicit CopyEngines(Supplies supplies) : supplies_(supplies) {}

  std::unique_ptr<Engine> engine_for(const Task& largest) override {
    const bool to_device = largest.op == Operation::host_to_device;
    return std::make_unique<EngineFor<CopyBackend>>(
        Workspace(supplies_.arenas(to_device), supplies_.arenas(!to_device)), largest.path,
        supplies_.heartbeat, supplies_.device.stream());
  }

 private:
  Supplies supplies_;
};

class HostLibraryEngines final : public EngineFactory {
 public:
  HostLibraryEngines(Supplies supplies, const Control& group, Path path)
      : supplies_(supplies), group_(group), path_(path) {}

  std::unique_ptr<Engine> engine_for(const Task& largest) override {
#ifdef COMMGAUGE_HAVE_MPI
    if (runs_on_windows(largest)) {
      return window_engine(group_, path_, supplies_.heartbeat,
                           supplies_.arenas(path_.memory == MemoryKind::pinned));
    }
#endif
    return with_host_backend(path_.backend, [&]<class B>() {
      if (path_.memory == MemoryKind::pinned ||
          (path_.memory == MemoryKind::cuda && B::suits_device_memory(largest))) {
        return supplies_.engine<B>(path_, group_);
      }
      return supplies_.engine<StagedBackend<B>>({path_.backend, MemoryKind::cuda_staged}, group_,
                                                supplies_.device.stream());
    });
  }

 private:
  Supplies supplies_;
  const Control& group_;
  Path path_;
};

#ifdef COMMGAUGE_HAVE_NCCL
class NcclEngines final : public EngineFactory {
 public:
  NcclEngines(Supplies supplies, const Control& group, Path path, Traffic traffic,
              Watchdog& watchdog)
      : supplies_(supplies),
        group_(group),
        path_(path),
        watchdog_(watchdog),
        clean_up_(watchdog),
        comm_(traffic == Traffic::pairs, [&watchdog] { return watchdog.has_given_up(); }) {
    watch_nccl_log();
    restart();
  }

  std::unique_ptr<Engine> engine_for(const Task& /*largest*/) override {
    return supplies_.engine<NcclBackend>(path_, comm_, supplies_.device);
  }

  [[nodiscard]] bool can_greet() const override { return true; }

  std::string greet(int peer, double deadline_s) override {
    try {
      greeter_.exchange({greeting_.get(), 1}, peer, {greeting_.get() + 16, 1}, peer);
      comm_.wait(supplies_.device.stream(), deadline_s);
      return "";
    } catch (const gpu::Error& error) {
      if (watchdog_.has_given_up()) throw;
      return error.what();
    }
  }

  void restart() override {
    comm_.abort();
    std::string id = group_.rank() == 0 ? gpu::new_nccl_id() : "";
    group_.broadcast(id);
    comm_.start(id, group_.rank(), group_.size());
  }

 private:
  Supplies supplies_;
  const Control& group_;
  Path path_;
  Watchdog& watchdog_;
  Watchdog::CleanUp clean_up_;
  gpu::NcclCommunicator comm_;
  // Freeing waits for the GPU, which a failed greeting never leaves, so these are kept.
  NcclBackend greeter_{comm_, supplies_.device};
  gpu::Allocation greeting_ = gpu::allocate_device(32);
};
#endif

}  // namespace

std::string why_unsupported_on_gpu(const Task& task) {
  if (task.path.backend == BackendKind::cuda) return EngineFor<CopyBackend>::why_unsupported(task);
  if (is_host_library(task.path.backend)) {
    return with_host_backend(task.path.backend, [&]<class B>() {
      return EngineFor<StagedBackend<B>>::why_unsupported(task);
    });
  }
#ifdef COMMGAUGE_HAVE_NCCL
  return EngineFor<NcclBackend>::why_unsupported(task);
#else
  return "";  // require_nccl() refuses it
#endif
}

std::unique_ptr<EngineFactory> open_gpu_engines(const gpu::Device& device, Watchdog& watchdog,
                                                const Control& group, Path path,
                                                [[maybe_unused]] Traffic traffic) {
  const Supplies supplies{device, watchdog.heartbeat()};
  if (path.backend == BackendKind::cuda) return std::make_unique<CopyEngines>(supplies);
#ifdef COMMGAUGE_HAVE_NCCL
  if (path.backend == BackendKind::nccl) {
    return std::make_unique<NcclEngines>(supplies, group, path, traffic, watchdog);
  }
#endif
  return std::make_unique<HostLibraryEngines>(supplies, group, path);
}

}  // namespace commgauge
