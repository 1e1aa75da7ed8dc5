// All that the rest of the program knows of GPUs. gpu.cpp implements it where the CUDA toolkit was
// found, and gpu_absent.cpp elsewhere.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "commgauge/results.hpp"
#include "measure/engine.hpp"
#include "measure/watchdog.hpp"

namespace commgauge {

class Gpu {
 public:
  virtual ~Gpu() = default;
  [[nodiscard]] virtual Bytes free_bytes() const = 0;
  // Collective over `comm`, which must outlive the fabric. MPI is given device pointers if the
  // path's memory is `cuda`, so ask for that only if it is CUDA-aware.
  virtual std::unique_ptr<Fabric> fabric(const mpi::Communicator& comm, Path path) = 0;
};

// Each of these throws Unavailable, saying what is missing.
std::vector<GpuInfo> visible_gpus();
std::unique_ptr<Gpu> open_gpu(int index, Watchdog& watchdog);
std::string gpu_driver_version();
std::string loaded_nccl_version();

}  // namespace commgauge
