// What costs speed or foretells a fault, though a host can work with it.
#include <algorithm>
#include <set>

#include "analysis/diagnose/inspect/inspection.hpp"
#include "results/counters.hpp"
#include "results/numbers.hpp"

namespace commgauge {
namespace {

// Libraries register buffers of this order, and fail or fall back when they cannot.
constexpr Bytes least_locked_memory = gibibyte;

bool has_rdma(const HostMap& map) {
  return map.typical_rail() != nullptr && map.typical_rail()->nic->is_rdma;
}

void look_at_acs(Inspection& inspection) {
  const HostMap& map = inspection.map;
  std::set<const PciFunction*> between;
  Names held_back;
  for (const NicPort& rail : map.rails()) {
    for (const Device* gpu : map.gpus_beside(*rail.nic)) {
      for (const Device* end : {gpu, rail.nic}) {
        const auto& bridges = map.bridges_above(end->address);
        for (std::size_t i = map.count_shared_bridges(*gpu, *rail.nic) - 1; i < bridges.size();
             ++i) {
          between.insert(bridges[i]);
          if (bridges[i]->redirects == true) add_once(held_back, rail.name);
        }
      }
    }
  }
  if (between.empty()) return;
  const auto has_node = [](const Device* gpu) { return gpu->numa_node.has_value(); };
  if (map.hardware().is_virtual.value_or(std::ranges::none_of(map.gpus(), has_node))) {
    return inspection.coverage.push_back(
        {HostPart::acs, CoverageStatus::absent, reason::VirtualMachine{}});
  }
  Names on;
  DeviceNames unread;
  for (const PciFunction* bridge : between) {
    if (bridge->redirects == true) on.push_back(bridge->address);
    if (!bridge->redirects) unread.push_back({bridge->address});
  }
  inspection.cover(HostPart::acs, between.size() - unread.size(), unread, Obstacle::needs_root);
  if (!on.empty()) inspection.cautions.emplace_back(caution::AcsOn{on, held_back});
}

// The two ports of one card often outrun its link by design.
void look_at_narrow_links(Inspection& inspection) {
  const HostMap& map = inspection.map;
  std::map<std::string, std::pair<PcieLink, std::vector<NicPort>>> users;
  for (const NicPort& rail : map.rails()) {
    if (inspection.has_fault_on(rail) || !rail.GBps) continue;
    for (const PcieLink& link : map.links_in_use(*rail.nic)) {
      auto& [kept, ports] = users[link.key];
      kept = link;
      if (ports.empty() || !rail.nic->address.starts_with(link.key)) ports.push_back(rail);
    }
  }
  for (const auto& [key, entry] : users) {
    const auto& [link, ports] = entry;
    double needed = 0;
    for (const NicPort& port : ports) needed += port.data_GBps().value_or(0);
    const double carried = link.GBps().value_or(needed);
    if (carried >= 0.95 * needed) continue;
    inspection.cautions.emplace_back(
        caution::NarrowLink{link.address, link.mode(), carried, needed, names_of_ports(ports)});
  }
}

void look_at_locked_memory(Inspection& inspection) {
  inspection.cover(HostPart::locked_memory, 1);
  const Bytes limit = inspection.map.hardware().locked_memory_limit.value_or(least_locked_memory);
  if (limit < least_locked_memory)
    inspection.cautions.emplace_back(caution::LittleLockedMemory{limit});
}

bool kernel_has_dma_buf(std::string_view release) {
  const int major = take_number<int>(release).value_or(0);
  release.remove_prefix(std::min<std::size_t>(release.size(), 1));
  return std::pair{major, take_number<int>(release).value_or(0)} >= std::pair{5, 12};
}

void look_at_gpu_direct(Inspection& inspection) {
  const Hardware& hardware = inspection.map.hardware();
  const PciFunction* const gpu = inspection.map.function(inspection.map.gpus().front()->address);
  if (!hardware.modules || gpu == nullptr || !gpu->id.starts_with("10de"))
    return inspection.coverage.push_back(
        {HostPart::gpu_direct, CoverageStatus::absent, reason::NoNvidiaModules{}});
  inspection.cover(HostPart::gpu_direct, 1);
  const Facts& modules = *hardware.modules;
  if (modules.contains("nvidia_peermem") || modules.contains("nv_peer_mem") ||
      modules.contains("efa") ||
      (hardware.has_open_gpu_driver == true && kernel_has_dma_buf(hardware.kernel)))
    return;
  inspection.cautions.emplace_back(caution::NoPeerMemory{});
}

void look_at_numa(Inspection& inspection) {
  const HostMap& map = inspection.map;
  std::set<int> nodes;
  for (const NicPort& rail : map.rails()) {
    if (rail.nic->numa_node) nodes.insert(*rail.nic->numa_node);
  }
  DeviceNames unread;
  std::vector<caution::FarNics::Gpu> far;
  for (const Device* gpu : map.gpus()) {
    const bool has_fault = std::ranges::any_of(inspection.faults, [&](const HardwareFault& fault) {
      return fault.is_outage && std::ranges::count(fault.gpus, gpu->address) > 0;
    });
    if (!gpu->numa_node || nodes.empty()) {
      unread.push_back(name_of_device(map, *gpu));
    } else if (!nodes.contains(*gpu->numa_node) && !has_fault) {
      far.push_back({gpu->address, *gpu->numa_node});
    }
  }
  // A NIC on the wrong node shows beside its GPU too, even if that node has another.
  for (const NicPort& rail : map.rails()) {
    for (const Device* gpu : map.gpus_beside(*rail.nic)) {
      if (gpu->numa_node && rail.nic->numa_node && gpu->numa_node != rail.nic->numa_node)
        add_unique(far, {gpu->address, *gpu->numa_node});
    }
  }
  inspection.cover(HostPart::numa, map.gpus().size() - unread.size(), unread,
                   Obstacle::no_numa_node);
  if (!far.empty()) inspection.cautions.emplace_back(caution::FarNics{far});
}

void look_at_counters(Inspection& inspection) {
  const HostMap& map = inspection.map;
  DeviceNames unread;
  const auto report = [&](const DeviceName& device, const Facts& errors) {
    Facts old;
    Facts stuck;
    for (const auto& [counter, count] : errors) {
      const PortCounter* const known = port_counter(counter);
      if (known != nullptr && known->kind == CounterKind::congestion) continue;
      const auto value = number_in<std::uint64_t>(count);
      const bool is_stuck = (known != nullptr && value == known->most) || value == UINT32_MAX;
      (is_stuck ? stuck : old).emplace(counter, count);
    }
    if (!stuck.empty()) inspection.cautions.emplace_back(caution::StuckCounters{device, stuck});
    if (!old.empty()) inspection.cautions.emplace_back(caution::OldErrors{device, old});
  };
  std::size_t read = 0;
  for (const NicPort& port : map.ports()) {
    if (!port.is_active()) continue;
    if (!port.port->errors) unread.push_back({port.name});
    if (port.port->errors) ++read;
    Facts errors = port.port->errors.value_or(Facts());
    errors.insert(port.nic->pcie_errors.begin(), port.nic->pcie_errors.end());
    report({port.name}, errors);
  }
  for (const Device* gpu : map.gpus()) report(name_of_device(map, *gpu), gpu->pcie_errors);
  inspection.cover(HostPart::error_counters, read, unread);
}

// Any value is fine that all the rails of one model share.
void compare_rails(Inspection& inspection) {
  using Item = caution::OddRails::Item;
  using Holders = std::map<std::string, Names>;
  std::map<std::pair<Item, std::string>, Holders> values;
  for (const NicPort& rail : inspection.map.rails()) {
    const Port& port = *rail.port;
    for (const auto& [what, value] : {std::pair{Item::firmware, rail.nic->firmware},
                                      {Item::mtu, port.mtu},
                                      {Item::gid_type, port.gid_type},
                                      {Item::ip_interface, port.interface_state}}) {
      if (!value.empty())
        values[{what, rail.nic->model + rail.nic->board}][value].push_back(rail.name);
    }
  }
  for (const auto& [key, holders] : values) {
    const auto usual = std::ranges::max_element(
        holders, {}, [](const auto& entry) { return entry.second.size(); });
    for (const auto& [value, names] : holders) {
      // The storage ports may be the only ones with an address.
      if (value == usual->first || (key.first == Item::ip_interface && usual->first != "up"))
        continue;
      inspection.cautions.emplace_back(caution::OddRails{key.first, names, value, usual->first});
    }
  }
}

}  // namespace

void raise_cautions(Inspection& inspection) {
  if (has_rdma(inspection.map)) {
    if (!inspection.map.gpus().empty()) {
      look_at_acs(inspection);
      look_at_gpu_direct(inspection);
      look_at_numa(inspection);
    }
    look_at_locked_memory(inspection);
    compare_rails(inspection);
  }
  look_at_narrow_links(inspection);
  look_at_counters(inspection);
}

}  // namespace commgauge
