#include "commgauge/error.hpp"
#include "measure/job/gpu.hpp"

namespace commgauge {
namespace {

[[noreturn]] void absent() {
  throw Unavailable(
      "this build has no GPU support; build again with the CUDA toolkit's nvcc on "
      "PATH");
}

}  // namespace

std::vector<GpuInfo> visible_gpus() { absent(); }
std::shared_ptr<const gpu::Device> open_gpu(int /*index*/) { absent(); }
bool has_gpu_driver() { return false; }
Bytes free_gpu_bytes() { absent(); }
std::string gpu_driver_version() { absent(); }
std::string loaded_nccl_version() { absent(); }

}  // namespace commgauge
