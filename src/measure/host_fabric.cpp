#include "measure/backends/mpi_backend.hpp"
#include "measure/timed_loop.hpp"

namespace commgauge {
namespace {

class HostFabric final : public Fabric {
 public:
  HostFabric(const mpi::Communicator& comm, Heartbeat& heartbeat)
      : comm_(comm), heartbeat_(heartbeat) {}

  std::unique_ptr<Engine> engine_for(const Task& /*largest*/) override {
    const ArenaMaker arenas = host_arenas(heartbeat_, allocate_pages);
    return std::make_unique<EngineFor<MpiBackend>>(Workspace(arenas, arenas), Path{}, heartbeat_,
                                                   comm_);
  }

 private:
  const mpi::Communicator& comm_;
  Heartbeat& heartbeat_;
};

}  // namespace

std::unique_ptr<Fabric> host_fabric(const mpi::Communicator& comm, Heartbeat& heartbeat) {
  return std::make_unique<HostFabric>(comm, heartbeat);
}

}  // namespace commgauge
