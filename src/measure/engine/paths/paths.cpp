#include "measure/engine/paths/paths.hpp"

#include "commgauge/error.hpp"
#include "measure/backends/mpi/mpi_backend.hpp"
#include "measure/engine/paths/gpu_engines.hpp"
#include "measure/engine/paths/timed_loop.hpp"

namespace commgauge {
namespace {

class HostEngines final : public EngineFactory {
 public:
  HostEngines(const Control& group, Heartbeat& heartbeat) : group_(group), heartbeat_(heartbeat) {}

  std::unique_ptr<Engine> engine_for(const Task& /*largest*/) override {
    const ArenaMaker arenas = host_arenas(heartbeat_, allocate_pages);
    return std::make_unique<EngineFor<MpiBackend>>(Workspace(arenas, arenas), Path{}, heartbeat_,
                                                   group_);
  }

 private:
  const Control& group_;
  Heartbeat& heartbeat_;
};

}  // namespace

Path choose_path(RankContext& context, const GpuRequest& request) {
  if (!request.demands_gpu()) return {};
  attach_gpus(context, request);
  Path path{request.backend.value_or(BackendKind::mpi), request.memory.value_or(MemoryKind::cuda)};
  if (path.backend == BackendKind::nccl) {
    require_nccl(context);
  } else if (path.memory == MemoryKind::cuda) {
    const bool aware = context.max(MpiBackend::takes_device_pointers() ? 0 : 1) == 0;
    if (!aware || request.stage) path.memory = MemoryKind::cuda_staged;
    if (!aware) {
      context.recorder.note(
          "This MPI is not CUDA-aware, so device memory was staged through pinned "
          "memory (cuda-staged).");
    } else if (!request.stage) {
      // A library can claim support and still crash on one transport.
      context.recorder.stage("handing MPI device pointers; if it crashes, pass --stage");
    }
  }
  return path;
}

std::string why_unsupported(const Task& task) {
#ifdef COMMGAUGE_HAVE_CUDA
  if (task.path != Path{}) return why_unsupported_on_gpu(task);
#endif
  // Without CUDA, attach_gpus() refuses the other back ends.
  return task.path.backend == BackendKind::mpi ? EngineFor<MpiBackend>::why_unsupported(task) : "";
}

void require_support(const Task& task) {
  if (const std::string why = why_unsupported(task); !why.empty()) throw InputError(why);
}

std::unique_ptr<EngineFactory> open_engines(RankContext& context, const Control& group,
                                            [[maybe_unused]] Path path,
                                            [[maybe_unused]] Traffic traffic) {
#ifdef COMMGAUGE_HAVE_CUDA
  if (path != Path{}) return open_gpu_engines(*context.gpu, context.watchdog, group, path, traffic);
#endif
  return std::make_unique<HostEngines>(group, context.watchdog.heartbeat());
}

}  // namespace commgauge
