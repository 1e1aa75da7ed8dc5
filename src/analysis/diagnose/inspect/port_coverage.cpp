// What could be read of the ports, and which of them were left out of the verdict.
#include "analysis/diagnose/inspect/inspection.hpp"
#include "results/text.hpp"

namespace commgauge {

void cover_ports(Inspection& inspection, const std::set<std::string>& blamed) {
  const HostMap& map = inspection.map;
  const auto is_open = [&](const NicPort& port) {
    return blamed.contains(port.name) ||
           std::ranges::any_of(inspection.unclear,
                               [&](const auto& unclear) { return is_among(port, unclear.ports); });
  };
  std::vector<std::string> stateless;
  std::vector<std::string> unrated;
  std::size_t rated = 0;
  std::vector<std::string> spare;
  for (const NicPort& port : map.ports()) {
    if (port.is_unread()) (port.port->state.empty() ? stateless : unrated).push_back(port.name);
    if (port.is_active() && port.GBps) ++rated;
    if (port.is_unread() || port.is_active() || is_open(port)) continue;
    spare.push_back(port.name);
    if (!port.has_lost_a_link()) continue;
    inspection.cautions.push_back(
        {"a port that went down",
         fmt::format("{} is not a rail, but it has gone down since the host started. If it is "
                     "for storage, check its cable.",
                     port.name)});
  }
  inspection.cover("the state of ports", map.ports().size() - stateless.size(), stateless,
                   "A file is missing or unreadable");
  inspection.cover("the rate of ports", rated, unrated,
                   "A file is missing or unreadable, or the port is virtual and has no rate");
  if (!spare.empty()) {
    inspection.coverage.push_back(
        {spare_ports, CoverageStatus::absent,
         fmt::format("Not rails, and taken to have no cable: {}.", list_some(spare))});
  }
  for (const NicPort& port : map.nameless()) {
    if (is_open(port)) continue;
    inspection.cautions.push_back(
        {"a NIC without RDMA",
         fmt::format("{} has a driver, but no RDMA device. Load its RDMA module, or give the "
                     "container the device.",
                     port.name)});
  }
}

}  // namespace commgauge
