// This rank's GPU, for code that is built with or without CUDA. gpu.cpp implements it where the
// toolkit was found, and gpu_absent.cpp elsewhere.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "commgauge/results.hpp"

namespace commgauge {

namespace gpu {
class Device;
}

// Each of these throws Unavailable, saying what is missing.
std::vector<GpuInfo> visible_gpus();
std::shared_ptr<const gpu::Device> open_gpu(int index);
std::string gpu_driver_version();
std::string loaded_nccl_version();

// Whether the driver's library is installed. It starts nothing.
bool has_gpu_driver();

// On the GPU that is open.
Bytes free_gpu_bytes();

}  // namespace commgauge
