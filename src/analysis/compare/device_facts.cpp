#include "analysis/compare/device_facts.hpp"

#include "analysis/diagnose/inspect/host_map.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

class DeviceSurvey {
 public:
  DeviceSurvey(const Hardware& hardware, HostDevices& host) : map_(hardware), host_(host) {
    host.has_pci_list = hardware.has_pci_list;
    for (const Device& gpu : hardware.gpus) add_device(gpu, true);
    for (const Device& nic : hardware.nics) add_device(nic, false);
  }

 private:
  void add_text(const DeviceFact& fact, const std::string& text) {
    if (!text.empty() && text != unknown_fact) host_.facts[fact].insert(text);
  }

  void add_device(const Device& device, bool is_gpu) {
    using Kind = DeviceName::Kind;
    const Kind naming = is_gpu                ? Kind::gpu_address
                        : device.name.empty() ? Kind::nic_address
                                              : Kind::name;
    const auto its = [&](DeviceTrait trait) {
      return DeviceFact{trait, naming, naming == Kind::name ? device.name : device.address};
    };
    // The interfaces of containers come and go.
    if (is_gpu || device.is_rdma || !device.is_virtual)
      host_.facts[its(DeviceTrait::presence)].insert(device.is_lost ? DeviceCondition::lost
                                                                    : DeviceCondition::present);
    if (device.is_lost) return;
    add_text(its(DeviceTrait::model), device.board.empty() ? device.model : device.board);
    add_text(its(is_gpu ? DeviceTrait::gpu_firmware : DeviceTrait::nic_firmware), device.firmware);
    for (const Port& port : device.ports) {
      const std::string name = name_of_port(device.name, port.number);
      add_text({DeviceTrait::port_state, Kind::name, name}, port.state);
      add_text({DeviceTrait::link_layer, Kind::name, name}, port.link_layer);
      // A port that is down gives a rate which means nothing.
      if (port.state == "ACTIVE") add_text({DeviceTrait::port_rate, Kind::name, name}, port.rate);
    }
    if (const auto link = narrowest_link(device, is_gpu))
      host_.facts[its(DeviceTrait::pcie_link)].insert(*link);
    std::optional<bool> redirects;
    for (const PciFunction* bridge : map_.bridges_above(device.address))
      redirects = std::max(redirects, bridge->redirects);
    if (redirects)
      host_.facts[its(DeviceTrait::pcie_redirect)].insert(*redirects ? DeviceCondition::on
                                                                     : DeviceCondition::off);
  }

  [[nodiscard]] std::optional<DeviceFact::Pcie> narrowest_link(const Device& device,
                                                               bool is_gpu) const {
    std::vector<DeviceFact::Pcie> links;
    for (const PcieLink& link : map_.links_of(device)) {
      // One that could not be read may be the narrowest.
      if (!link.width || (!is_gpu && !link.speed_GTps)) break;
      links.push_back({*link.width, is_gpu ? std::nullopt : link.speed_GTps});
    }
    if (links.empty()) return std::nullopt;
    return std::ranges::min(links, {}, [](const DeviceFact::Pcie& link) {
      return link.width * link.speed_GTps.value_or(1);
    });
  }

  HostMap map_;
  HostDevices& host_;
};

using DeviceStep = std::tuple<DeviceTrait, DeviceFact::Values, DeviceFact::Values>;

std::map<DeviceStep, std::vector<DeviceFact>> steps_between(const HostDevices& before,
                                                            const HostDevices& after) {
  std::map<DeviceStep, std::vector<DeviceFact>> steps;
  const DeviceFact::Values absent{DeviceCondition::absent};
  // A run that could see less, as in a container, has lost no device.
  const auto shows_absence = [&](const DeviceFact& fact) {
    return fact.trait == DeviceTrait::presence && before.has_pci_list == after.has_pci_list;
  };
  for (const auto& [fact, old] : before.facts) {
    const auto now = after.facts.find(fact);
    if (now != after.facts.end() && now->second != old)
      steps[{fact.trait, old, now->second}].push_back(fact);
    if (now == after.facts.end() && shows_absence(fact))
      steps[{fact.trait, old, absent}].push_back(fact);
  }
  for (const auto& [fact, now] : after.facts) {
    if (!before.facts.contains(fact) && shows_absence(fact))
      steps[{fact.trait, absent, now}].push_back(fact);
  }
  return steps;
}

}  // namespace

DevicesByHost devices_of(const Results& results) {
  std::map<std::string_view, HostDevices> hosts;
  for (const Provenance& run : results.provenance) {
    for (const RankInfo& rank : run.ranks) {
      if (rank.hardware) DeviceSurvey(*rank.hardware, hosts[rank.host]);
    }
  }
  DevicesByHost devices;
  std::vector<std::shared_ptr<const HostDevices>> kinds;
  for (auto& host : hosts) {
    auto kind = std::ranges::find_if(kinds, [&](const auto& one) { return *one == host.second; });
    if (kind == kinds.end())
      kind = kinds.insert(kind, std::make_shared<const HostDevices>(std::move(host.second)));
    devices.emplace_back(host.first, *kind);
  }
  return devices;
}

std::vector<DeviceDifference> device_differences(const DevicesByHost& before,
                                                 const DevicesByHost& after) {
  std::map<std::pair<const HostDevices*, const HostDevices*>, std::vector<Label>> alike;
  for (const auto& [host, old] : before) {
    const auto now = std::ranges::lower_bound(after, host.view(), {},
                                              [](const auto& one) { return one.first.view(); });
    if (now != after.end() && now->first == host)
      alike[{old.get(), now->second.get()}].push_back(host);
  }
  std::map<std::pair<DeviceStep, std::vector<DeviceFact>>, std::vector<std::string>> changed;
  std::map<DeviceTrait, std::size_t> holders;  // devices that had the trait
  for (const auto& [sides, hosts] : alike) {
    for (const auto& entry : sides.first->facts) holders[entry.first.trait] += hosts.size();
    for (const auto& [step, facts] : steps_between(*sides.first, *sides.second)) {
      std::vector<std::string>& names = changed[{step, facts}];
      for (const Label host : hosts) names.push_back(host.str());
    }
  }
  std::vector<DeviceDifference> differences;
  for (auto& [key, hosts] : changed) {
    const auto& [trait, old, now] = key.first;
    std::ranges::sort(hosts, natural_less);
    DeviceDifference difference{trait, old, now, {}, hosts};
    for (const DeviceFact& fact : key.second)
      difference.devices.push_back({fact.device, fact.naming});
    difference.is_everywhere =
        trait != DeviceTrait::presence && hosts.size() * key.second.size() == holders[trait];
    differences.push_back(std::move(difference));
  }
  return differences;
}

}  // namespace commgauge
