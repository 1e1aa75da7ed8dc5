#include "measure/job/gpu.hpp"

#include "commgauge/error.hpp"
#include "gpu/device.hpp"

#ifdef COMMGAUGE_HAVE_NCCL
#include "gpu/nccl.hpp"
#endif

namespace commgauge {

std::vector<GpuInfo> visible_gpus() { return gpu::visible_devices(); }

std::shared_ptr<const gpu::Device> open_gpu(int index) {
  return std::make_shared<const gpu::Device>(index);
}

bool has_gpu_driver() { return dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) != nullptr; }

Bytes free_gpu_bytes() { return gpu::Device::free_bytes(); }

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
