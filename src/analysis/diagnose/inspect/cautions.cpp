// What costs speed or foretells a fault, though a host can work with it.
#include <algorithm>
#include <set>

#include "analysis/diagnose/inspect/inspection.hpp"
#include "results/counters.hpp"
#include "results/numbers.hpp"
#include "results/text.hpp"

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
  std::vector<std::string> held_back;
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
        {"ACS", CoverageStatus::absent, "This is a virtual machine, which needs it on."});
  }
  std::vector<std::string> on;
  std::vector<std::string> unread;
  for (const PciFunction* bridge : between) {
    if (bridge->redirects == true) on.push_back(bridge->address);
    if (!bridge->redirects) unread.push_back(bridge->address);
  }
  inspection.cover("ACS", between.size() - unread.size(), unread, "Only root can read it");
  if (on.empty()) return;
  inspection.cautions.push_back(
      {"ACS",
       fmt::format(
           "ACS is on at {}, so traffic between GPUs and {} takes a detour through the CPU. "
           "Turn it off in the firmware, or with setpci.",
           list_some(on, 4), list_some(held_back, 4)),
       held_back});
}

// The two ports of one card often outrun its link by design.
void look_at_narrow_links(Inspection& inspection) {
  const HostMap& map = inspection.map;
  std::map<std::string, std::pair<PcieLink, std::vector<NicPort>>> users;
  for (const NicPort& rail : map.rails()) {
    const bool has_finding = std::ranges::any_of(
        inspection.faults,
        [&](const HardwareFault& fault) { return std::ranges::count(fault.ports, rail.name) > 0; });
    if (has_finding || !rail.GBps) continue;
    for (const PcieLink& link : map.links_in_use(*rail.nic)) {
      auto& [kept, ports] = users[link.key];
      kept = link;
      if (ports.empty() || !rail.nic->address.starts_with(link.key)) ports.push_back(rail);
    }
  }
  for (const auto& [key, entry] : users) {
    const auto& [link, ports] = entry;
    double needed = 0;
    std::vector<std::string> names;
    for (const NicPort& port : ports) {
      needed += port.data_GBps().value_or(0);
      names.push_back(port.name);
    }
    if (link.GBps().value_or(needed) >= 0.95 * needed) continue;
    inspection.cautions.push_back(
        {"a narrow PCIe link",
         fmt::format("The PCIe link of {} ({}) carries {}, but {} behind it can send {}.",
                     link.address, link.describe(), describe_line_rate(link.GBps().value_or(0)),
                     list_some(names), describe_line_rate(needed)),
         names});
  }
}

void look_at_locked_memory(Inspection& inspection) {
  inspection.cover("locked memory", 1, {});
  const Bytes limit = inspection.map.hardware().locked_memory_limit.value_or(least_locked_memory);
  if (limit >= least_locked_memory) return;
  inspection.cautions.push_back(
      {"locked memory",
       fmt::format("Locked memory is limited to {}, and RDMA needs more. Set ulimit -l unlimited; "
                   "under Slurm, LimitMEMLOCK=infinity for slurmd.",
                   format_memory(limit))});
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
    return inspection.cover("GPUDirect RDMA", 0, {"the GPUs"},
                            "No modules of NVIDIA's could be read");
  inspection.cover("GPUDirect RDMA", 1, {});
  const Facts& modules = *hardware.modules;
  if (modules.contains("nvidia_peermem") || modules.contains("nv_peer_mem") ||
      modules.contains("efa") ||
      (hardware.has_open_gpu_driver == true && kernel_has_dma_buf(hardware.kernel)))
    return;
  inspection.cautions.push_back(
      {"GPUDirect",
       "GPUDirect RDMA may be off: nvidia_peermem is not loaded, and DMA-BUF does without it only "
       "with NVIDIA's open kernel module on Linux 5.12 or later. Run modprobe nvidia_peermem."});
}

void look_at_numa(Inspection& inspection) {
  const HostMap& map = inspection.map;
  std::set<int> nodes;
  for (const NicPort& rail : map.rails()) {
    if (rail.nic->numa_node) nodes.insert(*rail.nic->numa_node);
  }
  std::vector<std::string> unread;
  std::vector<std::string> far;
  for (const Device* gpu : map.gpus()) {
    const bool has_finding =
        std::ranges::any_of(inspection.faults, [&](const HardwareFault& fault) {
          return fault.is_outage && std::ranges::count(fault.gpus, gpu->address) > 0;
        });
    if (!gpu->numa_node || nodes.empty()) {
      unread.push_back(describe_device(map, *gpu));
    } else if (!nodes.contains(*gpu->numa_node) && !has_finding) {
      far.push_back(fmt::format("{} (node {})", gpu->address, *gpu->numa_node));
    }
  }
  // A NIC on the wrong node shows beside its GPU too, even if that node has another.
  for (const NicPort& rail : map.rails()) {
    for (const Device* gpu : map.gpus_beside(*rail.nic)) {
      if (gpu->numa_node && rail.nic->numa_node && gpu->numa_node != rail.nic->numa_node)
        add_once(far, fmt::format("{} (node {})", gpu->address, *gpu->numa_node));
    }
  }
  inspection.cover("NUMA", map.gpus().size() - unread.size(), unread,
                   "The kernel names no node, as in a virtual machine");
  if (far.empty()) return;
  inspection.cautions.push_back(
      {"NUMA", fmt::format("GPU {} must reach a NIC on another NUMA node, which is slower. Check "
                           "which slots the NICs are in.",
                           list_some(far, 4))});
}

void look_at_counters(Inspection& inspection) {
  const HostMap& map = inspection.map;
  std::vector<std::string> unread;
  const auto report = [&](const std::string& name, const Facts& errors) {
    std::vector<std::string> old;
    std::vector<std::string> stuck;
    for (const auto& [counter, count] : errors) {
      const PortCounter* const known = port_counter(counter);
      if (known != nullptr && known->kind == CounterKind::congestion) continue;
      const auto value = number_in<std::uint64_t>(count);
      const bool is_stuck = (known != nullptr && value == known->most) || value == UINT32_MAX;
      (is_stuck ? stuck : old).push_back(fmt::format("{} {}", counter, count));
    }
    if (!stuck.empty()) {
      inspection.cautions.push_back(
          {"a counter at its maximum",
           fmt::format(
               "{} has a counter stuck at its maximum, so new errors cannot show: {}. Reset "
               "it with perfquery -R, and watch it.",
               name, list_some(stuck))});
    }
    if (!old.empty()) {
      inspection.cautions.push_back(
          {"old errors", fmt::format("{} has counted errors since its last reset: {}.", name,
                                     list_some(old, 6))});
    }
  };
  std::size_t read = 0;
  for (const NicPort& port : map.ports()) {
    if (!port.is_active()) continue;
    if (!port.port->errors) unread.push_back(port.name);
    if (port.port->errors) ++read;
    Facts errors = port.port->errors.value_or(Facts());
    errors.insert(port.nic->pcie_errors.begin(), port.nic->pcie_errors.end());
    report(port.name, errors);
  }
  for (const Device* gpu : map.gpus()) report(describe_device(map, *gpu), gpu->pcie_errors);
  inspection.cover("error counters", read, unread);
}

// Any value is fine that all the rails of one model share.
void compare_rails(Inspection& inspection) {
  using Holders = std::map<std::string, std::vector<std::string>>;
  std::map<std::pair<std::string, std::string>, Holders> values;
  for (const NicPort& rail : inspection.map.rails()) {
    const Port& port = *rail.port;
    for (const auto& [what, value] : {std::pair{"firmware", rail.nic->firmware},
                                      {"MTU", port.mtu},
                                      {"GID type", port.gid_type},
                                      {"IP interface", port.interface_state}}) {
      if (!value.empty())
        values[{what, rail.nic->model + rail.nic->board}][value].push_back(rail.name);
    }
  }
  for (const auto& [key, holders] : values) {
    const auto usual = std::ranges::max_element(
        holders, {}, [](const auto& entry) { return entry.second.size(); });
    for (const auto& [value, names] : holders) {
      // The storage ports may be the only ones with an address.
      if (value == usual->first || (key.first == "IP interface" && usual->first != "up")) continue;
      inspection.cautions.push_back(
          {key.first, fmt::format("The {} of {} is {}, but {} on the other rails.", key.first,
                                  list_some(names), value, usual->first)});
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
