#include "analysis/diagnose/inspect/host_map.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "results/numbers.hpp"

namespace commgauge {
namespace {

constexpr std::size_t deepest_pcie_tree = 32;

template <class T>
std::optional<T> lesser(std::optional<T> own, std::optional<T> other) {
  return own && other ? std::min(own, other) : own ? own : other;
}

PcieLink link_between(const PciFunction& lower, const PciFunction* upper) {
  const PciFunction other = upper == nullptr ? PciFunction{} : *upper;
  return {lower.address,
          lower.address.substr(0, lower.address.rfind('.')),
          lesser(lower.speed_GTps, other.speed_GTps),
          lower.max_speed_GTps ? lesser(lower.max_speed_GTps, other.max_speed_GTps) : std::nullopt,
          lesser(lower.width, other.width),
          lower.max_width ? lesser(lower.max_width, other.max_width) : std::nullopt};
}

std::optional<double> rate_in(std::string_view text) {
  const auto gigabits = take_number<double>(text);
  if (!gigabits || *gigabits <= 0 || !text.starts_with(" Gb")) return std::nullopt;
  return *gigabits / 8;
}

}  // namespace

std::optional<double> PcieLink::GBps() const {
  if (!speed_GTps || !width) return std::nullopt;
  return *speed_GTps * *width / 8 * (*speed_GTps < 8 ? 0.8 : 128.0 / 130);
}

std::string PcieLink::describe() const {
  if (!width) return "";
  return fmt::format("x{}", *width) + (speed_GTps ? fmt::format(" at {:g} GT/s", *speed_GTps) : "");
}

std::optional<double> NicPort::data_GBps() const {
  const std::string& rate = port->rate;
  const bool is_8b_10b =
      port->link_layer == "InfiniBand" &&
      (rate.ends_with("SDR)") || rate.ends_with("DDR)") || rate.ends_with("QDR)"));
  return GBps && is_8b_10b ? std::optional(0.8 * *GBps) : GBps;
}

HostMap::HostMap(const Hardware& hardware) : hardware_(&hardware) {
  for (const PciFunction& one : hardware.pci) {
    if (!one.address.empty()) places_[one.address].function = &one;
  }
  for (auto& [address, place] : places_) {
    for (const PciFunction* one = function(place.function->bridge);
         one != nullptr && place.bridges.size() < deepest_pcie_tree; one = function(one->bridge))
      place.bridges.insert(place.bridges.begin(), one);
  }
  std::map<std::string, std::vector<const Device*>> models;
  for (const Device& gpu : hardware.gpus) {
    const PciFunction* const own = function(gpu.address);
    auto& alike = models[own == nullptr ? "" : own->id];
    alike.push_back(&gpu);
    if (alike.size() > gpus_.size()) gpus_ = alike;
  }
  const auto standing = [](const Device& nic) { return std::pair{nic.is_rdma, !nic.is_virtual}; };
  std::pair best{false, false};
  for (const Device& nic : hardware.nics) {
    for (const Port& one : nic.ports) {
      all_ports_.push_back({&nic, &one, name_of_port(nic.name, one.number), rate_in(one.rate)});
      best = std::max(best, standing(nic));
    }
  }
  std::ranges::copy_if(all_ports_, std::back_inserter(ports_),
                       [&](const NicPort& one) { return standing(*one.nic) == best; });

  std::map<std::pair<double, std::string_view>, double> carried;
  std::pair most{0.0, 0.0};
  for (std::size_t i = 0; i < ports_.size(); ++i) {
    if (!ports_[i].is_active()) continue;
    const double rate = ports_[i].GBps.value_or(0);
    const std::pair weight{carried[{rate, ports_[i].port->link_layer}] += rate, rate};
    if (typical_ && weight <= most) continue;
    most = weight;
    typical_ = i;
  }
}

const HostMap::Place& HostMap::place_of(const std::string& address) const {
  static const Place nowhere;
  const auto found = places_.find(address);
  return found == places_.end() ? nowhere : found->second;
}

const PciFunction* HostMap::function(const std::string& address) const {
  return place_of(address).function;
}

const std::vector<const PciFunction*>& HostMap::bridges_above(const std::string& address) const {
  return place_of(address).bridges;
}

std::size_t HostMap::count_shared_bridges(const Device& one, const Device& other) const {
  const auto& own = bridges_above(one.address);
  const auto& theirs = bridges_above(other.address);
  return static_cast<std::size_t>(std::ranges::mismatch(own, theirs).in1 - own.begin());
}

// A switch shows as two bridges with no link between them, so every second step is a link. A
// virtual machine's bridges are made up.
std::vector<PcieLink> HostMap::links_of(const Device& device) const {
  std::vector<const PciFunction*> path;
  if (hardware_->is_virtual != true) path = bridges_above(device.address);
  path.push_back(function(device.address));
  if (path.back() == nullptr || device.is_virtual) return {};
  std::ranges::reverse(path);
  std::vector<PcieLink> links;
  for (std::size_t i = 0; i < path.size(); i += 2)
    links.push_back(link_between(*path[i], i + 1 < path.size() ? path[i + 1] : nullptr));
  return links;
}

std::vector<PcieLink> HostMap::links_in_use(const Device& nic) const {
  std::vector<PcieLink> links = links_of(nic);
  const auto near = gpus_beside(nic);
  if (near.empty()) return links;
  const std::size_t below =
      bridges_above(nic.address).size() + 1 - count_shared_bridges(nic, *near.front());
  links.resize(std::min(links.size(), (below + 1) / 2));
  return links;
}

std::optional<PcieLink> HostMap::narrowest_link(const Device& nic) const {
  std::optional<PcieLink> narrowest;
  for (const PcieLink& link : links_in_use(nic)) {
    if (link.GBps() && (!narrowest || link.GBps() < narrowest->GBps())) narrowest = link;
  }
  return narrowest;
}

bool HostMap::can_carry(const NicPort& port, double GBps) const {
  const auto link = narrowest_link(*port.nic);
  return !link || link->GBps() >= 0.95 * std::min(GBps, port.data_GBps().value_or(GBps));
}

std::vector<const Device*> HostMap::gpus_beside(const Device& nic) const {
  std::vector<const Device*> nearest;
  std::size_t most = 1;
  for (const Device* gpu : gpus_) {
    const std::size_t shared = count_shared_bridges(nic, *gpu);
    if (shared > most) nearest.clear();
    most = std::max(most, shared);
    if (shared == most) nearest.push_back(gpu);
  }
  return nearest;
}

const NicPort* HostMap::port(const std::string& name) const {
  const auto found = std::ranges::find_if(all_ports_, [&](const NicPort& one) {
    return one.name == name || one.port->interface == name;
  });
  return found == all_ports_.end() ? nullptr : &*found;
}

const NicPort* HostMap::typical_rail() const { return typical_ ? &ports_[*typical_] : nullptr; }

bool HostMap::is_rail(const NicPort& port) const {
  const NicPort* const typical = typical_rail();
  return typical != nullptr && port.is_active() && port.GBps >= typical->GBps &&
         (port.port->link_layer == typical->port->link_layer || port.port->link_layer.empty());
}

std::vector<NicPort> HostMap::rails() const {
  std::vector<NicPort> rails = ports_;
  std::erase_if(rails, [&](const NicPort& one) { return !is_rail(one); });
  return rails;
}

std::string describe_device(const HostMap& map, const Device& device) {
  if (!device.name.empty()) return device.name;
  const bool is_gpu = std::ranges::count(map.hardware().gpus, device.address, &Device::address) > 0;
  return (is_gpu ? "GPU " : "NIC ") + device.address;
}

std::string describe_line_rate(double GBps) { return fmt::format("{:.4g} Gb/s", 8 * GBps); }

}  // namespace commgauge
