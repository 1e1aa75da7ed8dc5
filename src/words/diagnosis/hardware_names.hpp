// How sentences name the parts of a host.
#pragma once

#include "analysis/diagnose/facts/devices.hpp"

namespace commgauge {

// "mlx5_3", or "GPU 0000:18:00.0".
std::string describe_device(const DeviceName& device);
std::string list_devices(const DeviceNames& devices, std::size_t most = 8);
// "400 Gb/s".
std::string describe_line_rate(double GBps);
// "x16 at 32 GT/s".
std::string describe_pcie(const PcieMode& link);
// "8 rails of 400 Gb/s".
std::string describe_rails(const RailCount& rails);

}  // namespace commgauge
