#include "analysis/diagnose/inspect/nic_port.hpp"

#include <map>

namespace commgauge {

std::optional<double> NicPort::data_GBps() const {
  const std::string& rate = port->rate;
  const bool is_8b_10b =
      port->link_layer == "InfiniBand" &&
      (rate.ends_with("SDR)") || rate.ends_with("DDR)") || rate.ends_with("QDR)"));
  return GBps && is_8b_10b ? std::optional(0.8 * *GBps) : GBps;
}

std::vector<std::string> names_of_ports(const NicPorts& ports) {
  std::vector<std::string> names;
  for (const NicPort& port : ports) names.push_back(port.name);
  return names;
}

std::optional<NicPort> typical_port(const NicPorts& ports) {
  std::map<std::pair<double, std::string_view>, double> carried;
  std::pair most{0.0, 0.0};
  const NicPort* typical = nullptr;
  for (const NicPort& port : ports) {
    if (!port.is_active()) continue;
    const double rate = port.GBps.value_or(0);
    const std::pair weight{carried[{rate, port.port->link_layer}] += rate, rate};
    if (typical != nullptr && weight <= most) continue;
    most = weight;
    typical = &port;
  }
  return typical == nullptr ? std::nullopt : std::optional(*typical);
}

}  // namespace commgauge
