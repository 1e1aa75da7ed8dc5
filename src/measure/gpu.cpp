#include "measure/gpu.hpp"

#include "measure/backends/staged_backend.hpp"
#include "measure/backends/stream_backend.hpp"
#include "measure/timed_loop.hpp"

#ifdef COMMGAUGE_HAVE_NCCL
#include "measure/backends/nccl_backend.hpp"
#endif

namespace commgauge {
namespace {

class DeviceArena final : public Arena {
 public:
  DeviceArena(const gpu::Device& device, Bytes bytes)
      : device_(device), memory_(gpu::allocate_device(bytes)), bytes_(bytes) {}

  [[nodiscard]] Span span() const override { return {memory_.get(), bytes_}; }
  void fill(Span part, const payload::Content& content) override {
    device_.fill(part.data(), part.size(), content);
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

// What every fabric needs to build an engine.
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

class CopyFabric final : public Fabric {
 public:
  explicit CopyFabric(Supplies supplies) : supplies_(supplies) {}

  std::unique_ptr<Engine> engine_for(const Task& largest) override {
    const bool to_device = largest.op == Operation::host_to_device;
    return std::make_unique<EngineFor<CopyBackend>>(
        Workspace(supplies_.arenas(to_device), supplies_.arenas(!to_device)), largest.path,
        supplies_.heartbeat, supplies_.device.stream());
  }

 private:
  Supplies supplies_;
};

class MpiFabric final : public Fabric {
 public:
  MpiFabric(Supplies supplies, const mpi::Communicator& comm, Path path)
      : supplies_(supplies), comm_(comm), path_(path) {}

  std::unique_ptr<Engine> engine_for(const Task& largest) override {
    if (path_.memory == MemoryKind::pinned ||
        (path_.memory == MemoryKind::cuda && MpiBackend::suits_device_memory(largest))) {
      return supplies_.engine<MpiBackend>(path_, comm_);
    }
    return supplies_.engine<StagedBackend>({BackendKind::mpi, MemoryKind::cuda_staged}, comm_,
                                           supplies_.device.stream());
  }

 private:
  Supplies supplies_;
  const mpi::Communicator& comm_;
  Path path_;
};

#ifdef COMMGAUGE_HAVE_NCCL
class NcclFabric final : public Fabric {
 public:
  NcclFabric(Supplies supplies, const mpi::Communicator& comm, Path path, Watchdog& watchdog)
      : supplies_(supplies),
        path_(path),
        clean_up_(watchdog),
        comm_(comm.broadcast(comm.rank() == 0 ? gpu::new_nccl_id() : ""), comm.rank(), comm.size(),
              [&watchdog] { return watchdog.has_given_up(); }) {}

  std::unique_ptr<Engine> engine_for(const Task& /*largest*/) override {
    return supplies_.engine<NcclBackend>(path_, comm_, supplies_.device.stream());
  }

 private:
  Supplies supplies_;
  Path path_;
  Watchdog::CleanUp clean_up_;
  gpu::NcclCommunicator comm_;
};
#endif

class CudaGpu final : public Gpu {
 public:
  CudaGpu(int index, Watchdog& watchdog) : device_(index), watchdog_(watchdog) {}

  [[nodiscard]] Bytes free_bytes() const override { return gpu::Device::free_bytes(); }

  std::unique_ptr<Fabric> fabric(const mpi::Communicator& comm, Path path) override {
    const Supplies supplies{device_, watchdog_.heartbeat()};
    if (path.backend == BackendKind::cuda) return std::make_unique<CopyFabric>(supplies);
#ifdef COMMGAUGE_HAVE_NCCL
    if (path.backend == BackendKind::nccl) {
      return std::make_unique<NcclFabric>(supplies, comm, path, watchdog_);
    }
#endif
    return std::make_unique<MpiFabric>(supplies, comm, path);
  }

 private:
  gpu::Device device_;
  Watchdog& watchdog_;
};

}  // namespace

std::vector<GpuInfo> visible_gpus() { return gpu::visible_devices(); }

std::unique_ptr<Gpu> open_gpu(int index, Watchdog& watchdog) {
  return std::make_unique<CudaGpu>(index, watchdog);
}

std::string gpu_driver_version() { return gpu::driver_version(); }

std::string loaded_nccl_version() {
#ifdef COMMGAUGE_HAVE_NCCL
  return gpu::nccl_version();
#else
  throw Unavailable(
      "this build has no NCCL support; build again with -DNCCL_ROOT=FOLDER, which "
      "holds include/nccl.h");
#endif
}

}  // namespace commgauge
