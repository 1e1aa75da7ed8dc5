#include "gpu/device.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

#include "results/text.hpp"

// The kernels for every GPU generation, embedded by the build.
extern "C" const unsigned char commgauge_kernels[];
#include "gpu/no_device.hpp"

namespace commgauge::gpu {
namespace {

// In nvidia-smi's spelling.
std::string format_uuid(const CUuuid& uuid) {
  std::string text = "GPU";
  for (std::size_t i = 0; i < sizeof uuid.bytes; ++i) {
    const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    text +=
        fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

GpuInfo describe(int index) {
  CUdevice device = 0;
  COMMGAUGE_CUDA(cuDeviceGet, &device, index);
  std::array<char, 256> name{};
  COMMGAUGE_CUDA(cuDeviceGetName, name.data(), static_cast<int>(name.size()), device);
  CUuuid uuid{};
  COMMGAUGE_CUDA(cuDeviceGetUuid, &uuid, device);
  std::array<char, 32> address{};
  COMMGAUGE_CUDA(cuDeviceGetPCIBusId, address.data(), static_cast<int>(address.size()), device);

  GpuInfo info{name.data(), format_uuid(uuid), lower_case(address.data()), std::nullopt};
  int node = -1;
  if (std::ifstream("/sys/bus/pci/devices/" + info.pci_address + "/numa_node") >> node &&
      node >= 0) {
    info.numa_node = node;
  }
  return info;
}

unsigned char* pointer_to(CUdeviceptr address) {
  return reinterpret_cast<unsigned char*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

std::vector<GpuInfo> visible_devices() {
  int count = 0;
  COMMGAUGE_CUDA(cuDeviceGetCount, &count);
  if (count == 0) throw NoDevice("the NVIDIA driver shows no device");
  std::vector<GpuInfo> devices;
  devices.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) devices.push_back(describe(i));
  return devices;
}

std::string driver_version() {
  int version = 0;
  COMMGAUGE_CUDA(cuDriverGetVersion, &version);
  const std::string cuda = fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
  std::string module;
  std::ifstream("/sys/module/nvidia/version") >> module;
  return module.empty() ? cuda : fmt::format("{} ({})", module, cuda);
}

Allocation allocate_device(std::size_t bytes) {
  CUdeviceptr address = 0;
  COMMGAUGE_CUDA(cuMemAlloc, &address, bytes);
  return {pointer_to(address), [](unsigned char* data) {
            if (std::uncaught_exceptions() == 0) driver().cuMemFree(address_of(data));
          }};
}

Allocation allocate_pinned(std::size_t bytes) {
  void* address = nullptr;
  COMMGAUGE_CUDA(cuMemHostAlloc, &address, bytes, CU_MEMHOSTALLOC_DEVICEMAP);
  return {static_cast<unsigned char*>(address),
          [](unsigned char* data) { Release<&Driver::cuMemFreeHost>{}(data); }};
}

Device::Kernels Device::open(int index) {
  CUdevice device = 0;
  COMMGAUGE_CUDA(cuDeviceGet, &device, index);
  CUcontext context = nullptr;
  COMMGAUGE_CUDA(cuDevicePrimaryCtxRetain, &context, device);
  COMMGAUGE_CUDA(cuCtxSetCurrent, context);
  CUmodule module = nullptr;
  COMMGAUGE_CUDA(cuModuleLoadData, &module, commgauge_kernels);
  Kernels kernels{};
  COMMGAUGE_CUDA(cuModuleGetFunction, &kernels.fill, module, "commgauge_fill");
  COMMGAUGE_CUDA(cuModuleGetFunction, &kernels.check, module, "commgauge_check");
  return kernels;
}

Device::Device(int index)
    : kernels_(open(index)),
      first_wrong_(allocate_device(sizeof(CUdeviceptr))),
      readback_(allocate_pinned(sizeof(CUdeviceptr))) {
  clear_wrong_byte();
  stream_.wait();
}

Bytes Device::free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  COMMGAUGE_CUDA(cuMemGetInfo, &free, &total);
  return free;
}

void Device::launch(CUfunction kernel, std::size_t bytes, void** arguments, const Stream& on) {
  constexpr unsigned threads = 256;
  const auto blocks = static_cast<unsigned>(std::min<std::size_t>(bytes / 8 / threads + 1, 4096));
  COMMGAUGE_CUDA(cuLaunchKernel, kernel, blocks, 1, 1, threads, 1, 1, 0, on.get(), arguments,
                 nullptr);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes through it
void Device::fill(unsigned char* data, std::size_t bytes, payload::Content content,
                  const Stream& on) const {
  std::array<void*, 3> arguments{&data, &bytes, &content};
  launch(kernels_.fill, bytes, arguments.data(), on);
}

void Device::check(const unsigned char* data, std::size_t bytes, payload::Content content) const {
  unsigned char* first_wrong = first_wrong_.get();
  std::array<void*, 4> arguments{&data, &bytes, &content, &first_wrong};
  launch(kernels_.check, bytes, arguments.data(), stream_);
}

void Device::clear_wrong_byte() const {
  fill(first_wrong_.get(), sizeof(CUdeviceptr), {.flip = payload::no_difference}, stream_);
}

std::optional<WrongByte> Device::take_wrong_byte() const {
  stream_.to_host(readback_.get(), first_wrong_.get(), sizeof(CUdeviceptr));
  stream_.wait();
  CUdeviceptr address = 0;
  std::memcpy(&address, readback_.get(), sizeof address);
  if (address == payload::no_difference) return std::nullopt;
  clear_wrong_byte();
  stream_.to_host(readback_.get(), pointer_to(address), 1);
  stream_.wait();
  return WrongByte{pointer_to(address), *readback_};
}

}  // namespace commgauge::gpu
