// What could be read of the ports, and which of them were left out of the verdict.
#include "analysis/diagnose/inspect/inspection.hpp"

namespace commgauge {

void cover_ports(Inspection& inspection, const std::set<std::string>& blamed) {
  const HostMap& map = inspection.map;
  const auto is_open = [&](const NicPort& port) {
    return blamed.contains(port.name) ||
           std::ranges::any_of(inspection.unclear,
                               [&](const auto& unclear) { return is_among(port, unclear.ports); });
  };
  DeviceNames stateless;
  DeviceNames unrated;
  std::size_t rated = 0;
  Names spare;
  for (const NicPort& port : map.ports()) {
    if (port.is_unread()) (port.port->state.empty() ? stateless : unrated).push_back({port.name});
    if (port.is_active() && port.GBps) ++rated;
    if (port.is_unread() || port.is_active() || is_open(port)) continue;
    spare.push_back(port.name);
    if (port.has_lost_a_link())
      inspection.cautions.emplace_back(caution::SparePortWentDown{port.name});
  }
  inspection.cover(HostPart::port_states, map.ports().size() - stateless.size(), stateless,
                   Obstacle::state_file);
  inspection.cover(HostPart::port_rates, rated, unrated, Obstacle::rate_file);
  if (!spare.empty())
    inspection.coverage.push_back(
        {HostPart::spare_ports, CoverageStatus::absent, reason::SparePorts{spare}});
  for (const NicPort& port : map.nameless()) {
    if (!is_open(port)) inspection.cautions.emplace_back(caution::NicWithoutRdma{port.name});
  }
}

}  // namespace commgauge
