// Devices that are missing from the bus, and links that run below what both their ends can do.
#include <algorithm>
#include <utility>

#include "analysis/diagnose/inspect/inspection.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

constexpr const char* gpu_advice =
    "Look for Xid errors in the kernel's log, and power the host off and on; then reseat the GPU.";

struct UsedLink {
  PcieLink link;
  std::vector<const Device*> gpus;
  std::vector<NicPort> ports;
};

std::map<std::string, UsedLink> links_in_the_host(Inspection& inspection) {
  const HostMap& map = inspection.map;
  std::map<std::string, UsedLink> links;
  std::vector<std::string> unread;
  const auto add = [&](const Device& device, const auto& attach) {
    const std::vector<PcieLink> own = map.links_of(device);
    if (own.empty() || !own[0].width || !own[0].most_width || !own[0].speed_GTps ||
        !own[0].most_speed_GTps) {
      add_once(unread, describe_device(map, device));
    }
    for (const PcieLink& link : own) {
      if (!link.width && !link.speed_GTps) continue;
      if (!link.most_width) add_once(unread, describe_device(map, device));
      attach(links.try_emplace(link.key, UsedLink{link}).first->second);
    }
  };
  for (const Device& gpu : map.hardware().gpus) {
    if (!gpu.is_lost) add(gpu, [&](UsedLink& used) { used.gpus.push_back(&gpu); });
  }
  // A card with no cable holds nothing back.
  for (const NicPort& port : map.ports()) {
    if (port.port->state != "DOWN" && !port.nic->is_lost)
      add(*port.nic, [&](UsedLink& used) { used.ports.push_back(port); });
  }
  const auto read = std::ranges::count_if(
      links, [](const auto& entry) { return entry.second.link.most_width.has_value(); });
  inspection.cover("PCIe links", static_cast<std::size_t>(read), unread);
  return links;
}

// Makers wire an Ethernet chip on the board with no more lanes than it needs.
bool is_ample(const UsedLink& used) {
  double needed = 0;
  for (const NicPort& port : used.ports) {
    if (port.nic->is_rdma || !port.GBps) return false;
    needed += *port.GBps;
  }
  return used.gpus.empty() && used.link.GBps() >= needed;
}

void blame_link(Inspection& inspection, const UsedLink& used, bool is_slowed) {
  const PcieLink& link = used.link;
  std::vector<std::string> shortfalls;
  if (link.is_narrowed())
    shortfalls.push_back(fmt::format("x{} of x{}", link.width.value(), link.most_width.value()));
  if (is_slowed) {
    shortfalls.push_back(
        fmt::format("{:g} of {:g} GT/s", link.speed_GTps.value(), link.most_speed_GTps.value()));
  }
  std::vector<const Device*> behind;
  for (const NicPort& port : used.ports) behind.push_back(port.nic);
  behind.insert(behind.end(), used.gpus.begin(), used.gpus.end());
  std::vector<std::string> names;
  for (const Device* device : behind) add_once(names, describe_device(inspection.map, *device));
  const bool is_own = behind.front()->address.starts_with(link.key);

  HardwareFault& fault = inspection.blame(
      is_own ? id_of(*behind.front()) : link.address,
      fmt::format("{} has trained at {}{}", is_own ? names.front() : "PCIe switch " + link.address,
                  shortfalls.front(), shortfalls.size() > 1 ? " and " + shortfalls.back() : ""),
      is_own && names.size() == 1
          ? "both ends of its PCIe link can do more"
          : fmt::format("that PCIe link serves {}, and both its ends can do more",
                        list_some(names)),
      fmt::format("Drain {}; reseat the {}, and check the slot's settings in the firmware.",
                  inspection.host, is_own ? "card and its riser" : "switch's cables and board"));
  if (const auto rate = link.GBps(); rate && link.most_width && link.most_speed_GTps) {
    fault.finding.measured = rate;
    fault.finding.expected =
        PcieLink{.speed_GTps = is_slowed ? link.most_speed_GTps : link.speed_GTps,
                 .width = link.most_width}
            .GBps();
  }
  for (const NicPort& port : used.ports) fault.ports.push_back(port.name);
  for (const Device* gpu : used.gpus) fault.gpus.push_back(gpu->address);
}

void count_gpus(Inspection& inspection) {
  const Hardware& hardware = inspection.map.hardware();
  const std::size_t count = hardware.gpus.size();
  const auto wanted = inspection.options.gpus;
  if (!hardware.has_pci_list) {
    return inspection.coverage.push_back(
        {"the count of GPUs", wanted > 0 ? CoverageStatus::untested : CoverageStatus::absent,
         "The PCI devices could not be listed."});
  }
  if (!wanted) {
    if (count == 0) return;
    return inspection.coverage.push_back(
        {"the count of GPUs", CoverageStatus::partial,
         fmt::format("{} found; --gpus says how many there should be.", count)});
  }
  inspection.cover("the count of GPUs", 1, {});
  if (const std::size_t alike = inspection.map.gpus().size();
      std::cmp_greater_equal(count, *wanted)) {
    if (std::cmp_less(alike, *wanted))
      inspection.cautions.push_back(
          {"GPUs of several models", fmt::format("Only {} of the {} GPUs are of one model. If "
                                                 "another drives a screen, a GPU is missing.",
                                                 alike, count)});
    return;
  }
  std::vector<std::string> addresses;
  for (const Device& gpu : hardware.gpus) addresses.push_back(gpu.address);
  inspection
      .blame(
          "",
          fmt::format("{} of {} GPUs {} on the PCI bus", count, *wanted, count == 1 ? "is" : "are"),
          addresses.empty() ? "there is none" : "these are there: " + list_some(addresses, 16),
          gpu_advice)
      .loses_gpu = true;
}

}  // namespace

void inspect_gpus(Inspection& inspection) {
  count_gpus(inspection);
  const HostMap& map = inspection.map;
  const auto is_driven = [&](const Device* gpu) {
    const PciFunction* const function = map.function(gpu->address);
    return function != nullptr && !function->driver.empty();
  };
  const bool any_is_driven = std::ranges::any_of(map.gpus(), is_driven);
  for (const Device* gpu : map.gpus()) {
    if (!gpu->is_lost && (is_driven(gpu) || !any_is_driven)) continue;
    inspection
        .blame(gpu->address,
               describe_device(map, *gpu) +
                   (gpu->is_lost ? " has fallen off the bus" : " has no driver"),
               gpu->is_lost ? "it is listed, but does not answer" : "the other GPUs have one",
               gpu_advice)
        .loses_gpu = true;
  }
  if (!map.gpus().empty() && !any_is_driven)
    inspection.cover("the GPUs' driver", 0, {"any GPU"}, "None shows as bound to one");
}

void inspect_pcie(Inspection& inspection) {
  for (const auto& [key, used] : links_in_the_host(inspection)) {
    // An idle GPU lowers the speed of its link, and of a switch that is part of it.
    const bool may_idle = used.ports.empty() && used.gpus.size() == 1;
    const bool is_slowed = used.link.is_slowed() && !may_idle;
    if ((used.link.is_narrowed() || is_slowed) && !is_ample(used))
      blame_link(inspection, used, is_slowed);
  }
}

}  // namespace commgauge
