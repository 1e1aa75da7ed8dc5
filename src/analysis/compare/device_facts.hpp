// What each host's GPUs and NICs were like, in a form that is small enough to keep for every run.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "analysis/diagnose/facts/devices.hpp"
#include "commgauge/results.hpp"

namespace commgauge {

enum class DeviceTrait : std::uint8_t {
  presence,
  model,
  nic_firmware,
  gpu_firmware,
  port_state,
  port_rate,
  link_layer,
  pcie_link,  // the narrowest between the device and the CPU
  pcie_redirect
};

// What a trait can be, beside the texts that the kernel gives.
enum class DeviceCondition : std::uint8_t { absent, present, lost, off, on };

struct DeviceFact {
  struct Pcie {
    int width = 0;
    std::optional<double> speed_GTps;  // not of a GPU, which lowers it while it idles

    auto operator<=>(const Pcie&) const = default;
  };
  using Value = std::variant<std::string, DeviceCondition, Pcie>;
  using Values = std::set<Value>;  // one, unless the launches differ

  DeviceTrait trait = DeviceTrait::presence;
  DeviceName::Kind naming = DeviceName::Kind::name;
  std::string device;  // or its port

  auto operator<=>(const DeviceFact&) const = default;
};

// What could not be read is left out.
struct HostDevices {
  std::map<DeviceFact, DeviceFact::Values> facts;
  bool has_pci_list = false;

  bool operator==(const HostDevices&) const = default;
};

// By name. Hosts that are alike share one copy.
using DevicesByHost = std::vector<std::pair<Label, std::shared_ptr<const HostDevices>>>;

struct DeviceDifference {
  DeviceTrait trait = DeviceTrait::presence;
  DeviceFact::Values before;
  DeviceFact::Values after;
  DeviceNames devices;
  std::vector<std::string> hosts;  // on each of which all those devices changed so
  bool is_everywhere = false;      // on every device that has the trait
};

DevicesByHost devices_of(const Results& results);
// Of the hosts that both have.
std::vector<DeviceDifference> device_differences(const DevicesByHost& before,
                                                 const DevicesByHost& after);

}  // namespace commgauge
