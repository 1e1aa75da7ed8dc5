#include "words/diagnosis/hardware_names.hpp"

#include <fmt/format.h>

namespace commgauge {

std::string describe_device(const DeviceName& device) {
  if (device.kind == DeviceName::Kind::name) return device.id;
  return (device.kind == DeviceName::Kind::gpu_address ? "GPU " : "NIC ") + device.id;
}

std::string list_devices(const DeviceNames& devices, std::size_t most) {
  Names names;
  for (const DeviceName& device : devices) names.push_back(describe_device(device));
  return list_some(names, most);
}

std::string describe_line_rate(double GBps) { return fmt::format("{:.4g} Gb/s", 8 * GBps); }

std::string describe_pcie(const PcieMode& link) {
  if (!link.width) return "";
  return fmt::format("x{}", *link.width) +
         (link.speed_GTps ? fmt::format(" at {:g} GT/s", *link.speed_GTps) : "");
}

std::string describe_rails(const RailCount& rails) {
  return count_of(static_cast<std::size_t>(rails.count), "rail") +
         (rails.GBps ? " of " + describe_line_rate(*rails.GBps) : "");
}

}  // namespace commgauge
