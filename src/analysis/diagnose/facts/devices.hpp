// How facts name the parts of a host.
#pragma once

#include "analysis/diagnose/facts/scope.hpp"

namespace commgauge {

struct DeviceName {
  enum class Kind : std::uint8_t { name, gpu_address, nic_address };

  std::string id;
  Kind kind = Kind::name;

  bool operator==(const DeviceName&) const = default;
};
using DeviceNames = std::vector<DeviceName>;

// What a PCIe link has trained to.
struct PcieMode {
  std::optional<int> width;
  std::optional<double> speed_GTps;

  bool operator==(const PcieMode&) const = default;
};

// The rails that a host should have.
struct RailCount {
  int count = 0;
  std::optional<double> GBps;  // of each

  bool operator==(const RailCount&) const = default;
};

}  // namespace commgauge
