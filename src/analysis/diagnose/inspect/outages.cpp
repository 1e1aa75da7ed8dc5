// What concerns many devices at once: a switch that took them with it, or a host without its
// fabric.
#include <algorithm>

#include "analysis/diagnose/inspect/inspection.hpp"
#include "results/text.hpp"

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

void warn_of_missing_rails(Inspection& inspection) {
  const HostMap& map = inspection.map;
  const std::size_t gpus = map.gpus().size();
  if (gpus == 0 || map.ports().empty() || !inspection.faults.empty()) return;
  const std::size_t rails = map.rails().size();
  const bool has_rdma = map.ports().front().nic->is_rdma;
  const auto could_do_rdma = [&](const NicPort& port) {
    const PciFunction* const function = map.function(port.nic->address);
    return port.is_active() && function != nullptr && function->id.starts_with("15b3:");
  };
  const auto is_down = [](const NicPort& port) { return port.port->state == "DOWN"; };
  if (!has_rdma && std::ranges::any_of(map.ports(), could_do_rdma)) {
    inspection.cautions.push_back({"no RDMA",
                                   "No NIC has an RDMA device, so NCCL will use sockets. Load "
                                   "mlx5_ib, or give the container the devices."});
  } else if (has_rdma && std::ranges::all_of(map.ports(), is_down)) {
    inspection.cautions.push_back(
        {"no RDMA", "Every RDMA port is down. If any has a cable, give --nics."});
  } else if (has_rdma && 2 * rails > gpus && rails < gpus &&
             std::cmp_not_equal(rails, inspection.options.nics.value_or(0)) &&
             std::ranges::none_of(map.ports(), &NicPort::is_unread)) {
    inspection.cautions.push_back({"an uneven number of rails",
                                   fmt::format("{} GPUs have {} rails of one kind, so some may be "
                                               "out. If the host is built so, give --nics {}.",
                                               gpus, rails, rails)});
  }
}

}  // namespace

void inspect_outages(Inspection& inspection) {
  for (const auto& [address, devices] : dead_switches(inspection.map)) {
    std::vector<std::string> names;
    std::vector<std::string> ids;
    for (const Device* device : devices) {
      names.push_back(describe_device(inspection.map, *device));
      ids.push_back(id_of(*device));
    }
    const auto parts = std::stable_partition(
        inspection.faults.begin(), inspection.faults.end(), [&](const HardwareFault& fault) {
          return std::ranges::count(ids, fault.finding.device) == 0;
        });
    const std::vector<HardwareFault> lost(parts, inspection.faults.end());
    inspection.faults.erase(parts, inspection.faults.end());
    HardwareFault& whole =
        inspection.blame(address, fmt::format("PCIe switch {} has fallen off the bus", address),
                         "nothing behind it answers: " + list_some(names),
                         "Power the host off and on; then reseat the switch's cables and board.");
    for (const HardwareFault& part : lost) {
      whole.ports.insert(whole.ports.end(), part.ports.begin(), part.ports.end());
      whole.is_outage |= part.is_outage;
      whole.loses_gpu |= part.loses_gpu;
    }
  }
  warn_of_missing_rails(inspection);
  const auto is_unlisted = [](const NicPort& port) {
    return port.nic->is_rdma && port.is_active() && !port.nic->has_verbs;
  };
  if (std::ranges::any_of(inspection.map.ports(), is_unlisted))
    inspection.cover("uverbs devices", 0, {"any port"}, "None is listed; programs need ib_uverbs");
}

}  // namespace commgauge
