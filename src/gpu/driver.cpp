#include "gpu/driver.hpp"

#include <fmt/format.h>

#include "gpu/no_device.hpp"

namespace commgauge::gpu {
namespace {

std::string describe(const Driver& api, CUresult result) {
  const char* text = nullptr;
  api.cuGetErrorString(result, &text);
  return fmt::format("{} (CUDA error {})", text == nullptr ? "unknown error" : text,
                     static_cast<int>(result));
}

Driver load() {
  Driver api;
  const CUresult result = api.cuInit(0);
  if (result == CUDA_ERROR_NO_DEVICE) {
    throw NoDevice(
        "the NVIDIA driver shows no device; check CUDA_VISIBLE_DEVICES and the "
        "job's GPU request");
  }
  if (result == CUDA_ERROR_STUB_LIBRARY) {
    throw Unavailable("no NVIDIA driver was found: libcuda.so.1 is the toolkit's stub");
  }
  if (result != CUDA_SUCCESS) {
    throw Unavailable("the NVIDIA driver does not start: " + describe(api, result));
  }
  int version = 0;
  api.cuDriverGetVersion(&version);
  if (version / 1000 < CUDA_VERSION / 1000) {
    throw Unavailable(fmt::format(
        "the NVIDIA driver supports CUDA {0}, and this build needs {1}; build with CUDA {0}",
        version / 1000, CUDA_VERSION / 1000));
  }
  return api;
}

}  // namespace

const Driver& driver() {
  static const Driver api = load();
  return api;
}

void fail(CUresult result, const char* call) {
  throw Error(fmt::format("{} failed: {}", call, describe(driver(), result)));
}

}  // namespace commgauge::gpu
