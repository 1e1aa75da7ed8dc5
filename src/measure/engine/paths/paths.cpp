#include "measure/engine/paths/paths.hpp"

#include "commgauge/error.hpp"
#include "measure/engine/paths/gpu_engines.hpp"
#include "measure/engine/paths/host_backends.hpp"
#include "measure/engine/paths/timed_loop.hpp"
#include "measure/engine/paths/window_engines.hpp"

namespace commgauge {
namespace {

class HostEngines final : public EngineFactory {
 public:
  HostEngines(const Control& group, Path path, Heartbeat& heartbeat)
      : group_(group), path_(path), heartbeat_(heartbeat) {}

  std::unique_ptr<Engine> engine_for([[maybe_unused]] const Task& largest) override {
#ifdef COMMGAUGE_HAVE_MPI
    if (runs_on_windows(largest)) return window_engine(group_, path_, heartbeat_);
#endif
    const ArenaMaker arenas = host_arenas(heartbeat_, allocate_pages);
    return with_host_backend(path_.backend, [&]<class B>() -> std::unique_ptr<Engine> {
      return std::make_unique<EngineFor<B>>(Workspace(arenas, arenas), path_, heartbeat_, group_);
    });
  }

 private:
  const Control& group_;
  Path path_;
  Heartbeat& heartbeat_;
};

}  // namespace

Path choose_path(RankContext& context, const GpuRequest& request) {
  Path path = host_path_of(context);
  if (!request.demands_gpu()) return path;
  attach_gpus(context, request);
  path.memory = request.memory.value_or(MemoryKind::cuda);
  if (request.backend == BackendKind::nccl) {
    path.backend = BackendKind::nccl;
    require_nccl(context);
  } else if (path.memory == MemoryKind::cuda) {
    const bool takes_pointers =
        with_host_backend(path.backend, []<class B>() { return B::takes_device_pointers(); });
    const bool aware = context.max(takes_pointers ? 0 : 1) == 0;
    if (!aware || request.stage) path.memory = MemoryKind::cuda_staged;
    if (!aware) {
      context.recorder.note(
          fmt::format("This {} is not CUDA-aware, so the data was copied between the GPU and "
                      "pinned host memory. The results call this cuda-staged.",
                      title_of(path.backend)));
    } else if (!request.stage) {
      // A library can claim support and still crash on one transport.
      context.recorder.caution(
          "passing GPU memory directly to MPI; if MPI crashes, run again with --stage");
    }
  }
  return path;
}

std::string why_unsupported(const Task& task) {
#ifdef COMMGAUGE_HAVE_MPI
  if (runs_on_windows(task)) return why_unsupported_on_windows(task);
#endif
#ifdef COMMGAUGE_HAVE_CUDA
  if (!task.path.is_host()) return why_unsupported_on_gpu(task);
#endif
  // Without CUDA, attach_gpus() refuses the other back ends.
  if (!is_host_library(task.path.backend)) return "";
  return with_host_backend(task.path.backend,
                           [&]<class B>() { return EngineFor<B>::why_unsupported(task); });
}

void require_support(const Task& task) {
  if (const std::string why = why_unsupported(task); !why.empty()) throw InputError(why);
}

std::unique_ptr<EngineFactory> open_engines(RankContext& context, const Control& group, Path path,
                                            [[maybe_unused]] const Wiring& wiring) {
#ifdef COMMGAUGE_HAVE_CUDA
  if (!path.is_host()) return open_gpu_engines(*context.gpu, context.watchdog, group, path, wiring);
#endif
  return std::make_unique<HostEngines>(group, path, context.watchdog.heartbeat());
}

}  // namespace commgauge
