// What concerns many devices at once: a switch that took them with it, or a host without its
// fabric.
#include <algorithm>
#include <set>

#include "analysis/diagnose/inspect/inspection.hpp"

namespace commgauge {
namespace {

// The devices behind each bridge that has only lost ones, for the bridge nearest to them.
std::map<std::string, std::vector<const Device*>> dead_switches(const HostMap& map) {
  std::map<const PciFunction*, std::vector<const Device*>> behind;
  for (const auto* devices : {&map.hardware().gpus, &map.hardware().nics}) {
    for (const Device& device : *devices) {
      for (const PciFunction* bridge : map.bridges_above(device.address))
        behind[bridge].push_back(&device);
    }
  }
  std::map<std::string, std::vector<const Device*>> dead;
  for (const auto& entry : behind) {
    // Below a root port, every second bridge is the upstream side of a switch.
    const auto& above = map.bridges_above(entry.first->address);
    const auto is_dead = [&](const PciFunction* bridge) {
      return std::ranges::all_of(behind[bridge], &Device::is_lost);
    };
    if (above.size() % 2 == 1 && entry.second.size() > 1 && is_dead(entry.first) &&
        (above.size() == 1 || !is_dead(above[above.size() - 2])))
      dead[entry.first->address] = entry.second;
  }
  return dead;
}

// One or two ConnectX cards are often meant for TCP alone. More than that are rails.
void look_for_missing_rdma(Inspection& inspection) {
  const HostMap& map = inspection.map;
  if (map.gpus().empty() || map.ports().empty() || map.ports().front().nic->is_rdma ||
      !inspection.faults.empty())
    return;
  const NicPorts capable = ports_that(map.ports(), [&](const NicPort& port) {
    const PciFunction* const function = map.function(port.nic->address);
    return port.is_active() && function != nullptr && function->id.starts_with("15b3:");
  });
  std::set<std::string> cards;
  for (const NicPort& port : capable)
    cards.insert(port.nic->address.substr(0, port.nic->address.rfind('.')));
  if (cards.size() > 2 && inspection.options.rails.empty() && inspection.options.nics != 0) {
    inspection.unclear.push_back({UnclearRails::Reason::no_rdma, capable});
  } else if (!cards.empty()) {
    inspection.cautions.emplace_back(caution::NoRdma{});
  }
}

}  // namespace

void inspect_outages(Inspection& inspection) {
  for (const auto& [address, devices] : dead_switches(inspection.map)) {
    DeviceNames names;
    Names ids;
    for (const Device* device : devices) {
      names.push_back(name_of_device(inspection.map, *device));
      ids.push_back(id_of(*device));
    }
    const auto parts = std::stable_partition(
        inspection.faults.begin(), inspection.faults.end(), [&](const HardwareFault& found) {
          return std::ranges::count(ids, found.fault.device) == 0;
        });
    const std::vector<HardwareFault> lost(parts, inspection.faults.end());
    inspection.faults.erase(parts, inspection.faults.end());
    HardwareFault& whole = inspection.blame(address, cause::PcieSwitchLost{address, names});
    for (const HardwareFault& part : lost) {
      whole.ports.insert(whole.ports.end(), part.ports.begin(), part.ports.end());
      whole.is_outage |= part.is_outage;
      whole.loses_gpu |= part.loses_gpu;
    }
  }
  look_for_missing_rdma(inspection);
  const auto is_unlisted = [](const NicPort& port) {
    return port.nic->is_rdma && port.is_active() && !port.nic->has_verbs;
  };
  if (std::ranges::any_of(inspection.map.ports(), is_unlisted))
    inspection.coverage.push_back(
        {HostPart::uverbs_devices, CoverageStatus::absent, reason::NoUverbs{}});
}

}  // namespace commgauge
