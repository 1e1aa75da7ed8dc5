// The CUDA driver's entry points.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <exception>
#include <memory>
#include <stdexcept>

#include "system/shared_library.hpp"

namespace commgauge::gpu {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Driver {
  SharedLibrary library{"libcuda.so.1", "no NVIDIA driver was found"};
  COMMGAUGE_IMPORT(cuInit);
  COMMGAUGE_IMPORT(cuDriverGetVersion);
  COMMGAUGE_IMPORT(cuGetErrorString);
  COMMGAUGE_IMPORT(cuDeviceGetCount);
  COMMGAUGE_IMPORT(cuDeviceGet);
  COMMGAUGE_IMPORT(cuDeviceGetName);
  COMMGAUGE_IMPORT(cuDeviceGetUuid);
  COMMGAUGE_IMPORT(cuDeviceGetPCIBusId);
  COMMGAUGE_IMPORT(cuDevicePrimaryCtxRetain);
  COMMGAUGE_IMPORT(cuCtxSetCurrent);
  COMMGAUGE_IMPORT(cuModuleLoadData);
  COMMGAUGE_IMPORT(cuModuleGetFunction);
  COMMGAUGE_IMPORT(cuLaunchKernel);
  COMMGAUGE_IMPORT(cuMemGetInfo);
  COMMGAUGE_IMPORT(cuMemAlloc);
  COMMGAUGE_IMPORT(cuMemFree);
  COMMGAUGE_IMPORT(cuMemHostAlloc);
  COMMGAUGE_IMPORT(cuMemFreeHost);
  COMMGAUGE_IMPORT(cuMemcpyHtoDAsync);
  COMMGAUGE_IMPORT(cuMemcpyDtoHAsync);
  COMMGAUGE_IMPORT(cuStreamCreate);
  COMMGAUGE_IMPORT(cuStreamDestroy);
  COMMGAUGE_IMPORT(cuStreamQuery);
  COMMGAUGE_IMPORT(cuStreamSynchronize);
  COMMGAUGE_IMPORT(cuStreamWaitEvent);
  COMMGAUGE_IMPORT(cuStreamBeginCapture);
  COMMGAUGE_IMPORT(cuStreamEndCapture);
  COMMGAUGE_IMPORT(cuEventCreate);
  COMMGAUGE_IMPORT(cuEventDestroy);
  COMMGAUGE_IMPORT(cuEventRecord);
  COMMGAUGE_IMPORT(cuEventElapsedTime);
  COMMGAUGE_IMPORT(cuGraphInstantiateWithFlags);
  COMMGAUGE_IMPORT(cuGraphUpload);
  COMMGAUGE_IMPORT(cuGraphLaunch);
  COMMGAUGE_IMPORT(cuGraphDestroy);
  COMMGAUGE_IMPORT(cuGraphExecDestroy);
};

// Loads and initialises the driver once. Throws Unavailable, saying what is missing.
const Driver& driver();

[[noreturn]] void fail(CUresult result, const char* call);

inline void check(CUresult result, const char* call) {
  if (result != CUDA_SUCCESS) [[unlikely]] {
    fail(result, call);
  }
}

// Releasing can wait for the device, which may be the very thing that failed.
template <auto release>
struct Release {
  template <class T>
  void operator()(T* handle) const {
    if (std::uncaught_exceptions() == 0) (driver().*release)(handle);
  }
};

template <class Handle, auto release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release<release>>;

inline CUdeviceptr address_of(const void* pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}

}  // namespace commgauge::gpu

// Calls a driver function and throws if it fails.
#define COMMGAUGE_CUDA(function, ...) \
  ::commgauge::gpu::check(::commgauge::gpu::driver().function(__VA_ARGS__), #function)
