#include "host/nics.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/pci.hpp"
#include "results/numbers.hpp"

namespace commgauge {
namespace {

// The table has hundreds of places, and the kernel fills it from the start.
constexpr int most_gids = 16;

// "4: ACTIVE" gives "ACTIVE".
std::string state_in(const SysfsPath& file) {
  const std::string text = attribute(file);
  const std::size_t colon = text.find(": ");
  return colon == std::string::npos ? text : text.substr(colon + 2);
}

std::optional<Facts> those_not_zero(Facts counters) {
  if (counters.empty()) return std::nullopt;
  std::erase_if(counters, [](const auto& counter) { return counter.second == "0"; });
  return counters;
}

// The PCI function behind an entry of class/. A virtio device lies one folder further down.
Device device_behind(const SysfsPath& entry) {
  std::error_code ignored;
  const SysfsPath folder = canonical(entry / "device", ignored);
  Device device = is_pci_address(folder.filename().native()) ? read_pci_device(folder) : Device{};
  const SysfsPath home = canonical(entry, ignored).parent_path().parent_path();
  if (is_pci_address(home.filename().native()) && device.address.empty())
    device = read_pci_device(home);
  device.name = entry.filename();
  device.is_virtual = device.is_virtual || home.filename() == "virtual" ||
                      (device.address.empty() && !link_name(entry / "device").empty());
  return device;
}

void describe_interface(Port& port, const SysfsPath& interface) {
  port.interface = interface.filename();
  port.interface_state = attribute(interface / "operstate");
  port.mtu = attribute(interface / "mtu");
}

// A link-local address is always there, and reaches nothing beyond the switch.
std::string gid_type_of(const SysfsPath& port) {
  std::string best;
  for (int i = 0; i < most_gids; ++i) {
    const std::string type = attribute(port / "gid_attrs/types" / std::to_string(i));
    if (type.empty()) continue;
    const bool is_local = attribute(port / "gids" / std::to_string(i)).starts_with("fe80");
    if (best.empty()) best = "link-local only";
    if (!is_local && best != "RoCE v2") best = type;
  }
  return best;
}

Port read_rdma_port(const RdmaPort& found, const SysfsPath& device) {
  const SysfsPath& folder = found.folder;
  Port port{.number = found.number,
            .state = state_in(folder / "state"),
            .physical_state = state_in(folder / "phys_state"),
            .rate = attribute(folder / "rate"),
            .link_layer = attribute(folder / "link_layer"),
            .errors = those_not_zero(counters_of_port(folder))};
  if (port.link_layer == "Ethernet") port.gid_type = gid_type_of(folder);
  for (const SysfsPath& interface : entries_of(device / "device/net")) {
    if (number_in<int>(attribute(interface / "dev_port")).value_or(0) + 1 != port.number) continue;
    describe_interface(port, interface);
    if (const auto errors = those_not_zero(counters_of_interface(interface)); errors && port.errors)
      port.errors->insert(errors->begin(), errors->end());
    break;
  }
  return port;
}

Device read_rdma_device(const SysfsPath& entry, const std::vector<std::string>& with_verbs) {
  Device device = device_behind(entry);
  device.is_rdma = true;
  if (std::string type = attribute(entry / "hca_type"); !type.empty()) device.model = type;
  device.board = attribute(entry / "board_id");
  device.firmware = attribute(entry / "fw_ver");
  device.guid = attribute(entry / "node_guid");
  if (!with_verbs.empty()) device.has_verbs = std::ranges::count(with_verbs, device.name) > 0;
  return device;
}

Device read_interface(const SysfsPath& entry) {
  Device device = device_behind(entry);
  device.guid = attribute(entry / "address");
  Port& port = device.ports.emplace_back();
  describe_interface(port, entry);
  port.link_layer = "Ethernet";
  port.errors = those_not_zero(counters_of_interface(entry));
  const std::string& state = port.interface_state;
  if (state == "up" || (state == "unknown" && attribute(entry / "carrier") == "1")) {
    port.state = "ACTIVE";
  } else if (!state.empty() && state != "unknown") {
    port.state = "DOWN";
  }
  if (const auto speed = number_in<double>(attribute(entry / "speed"));
      speed > 0.0 && !device.is_virtual)
    port.rate = fmt::format("{:g} Gb/sec", speed.value_or(0) / 1e3);
  return device;
}

}  // namespace

std::vector<Device> read_nics(const SysfsPath& sysfs) {
  std::vector<std::string> with_verbs;
  for (const SysfsPath& entry : entries_of(sysfs / "class/infiniband_verbs")) {
    if (std::string name = attribute(entry / "ibdev"); !name.empty()) with_verbs.push_back(name);
  }
  std::vector<Device> nics;
  const std::vector<RdmaPort> ports = rdma_ports(sysfs);
  for (const SysfsPath& entry : entries_of(sysfs / "class/infiniband")) {
    if (!is_present(entry)) continue;
    Device& nic = nics.emplace_back(read_rdma_device(entry, with_verbs));
    for (const RdmaPort& port : ports) {
      if (port.device == nic.name) nic.ports.push_back(read_rdma_port(port, entry));
    }
    if (nic.ports.empty()) nic.ports.emplace_back();
  }
  for (const SysfsPath& entry : entries_of(sysfs / "class/net")) {
    if (!is_present(entry / "device")) continue;
    Device nic = read_interface(entry);
    if (std::ranges::none_of(nics, [&](const Device& other) {
          return other.is_rdma && !nic.address.empty() && other.address == nic.address;
        }))
      nics.push_back(std::move(nic));
  }
  return nics;
}

}  // namespace commgauge
