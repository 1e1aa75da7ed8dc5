#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "commgauge/hardware.hpp"

namespace commgauge {

struct NicPort {
  const Device* nic = nullptr;
  const Port* port = nullptr;
  std::string name;
  std::optional<double> GBps;  // as it is sold

  [[nodiscard]] bool is_active() const { return port->state == "ACTIVE"; }
  [[nodiscard]] bool is_unread() const { return port->state.empty() || (is_active() && !GBps); }
  // It stands for a NIC that is on the PCI bus, and has neither an RDMA device nor an interface.
  [[nodiscard]] bool is_nameless() const { return nic->name.empty(); }
  [[nodiscard]] bool has_lost_a_link() const {
    return !is_active() && port->errors && port->errors->contains("link_downed");
  }
  // As fast as `typical`, and on the same link layer.
  [[nodiscard]] bool matches(const NicPort& typical) const {
    return is_active() && GBps >= typical.GBps &&
           (port->link_layer == typical.port->link_layer || port->link_layer.empty());
  }
  // Less where the rate includes the coding on the wire.
  [[nodiscard]] std::optional<double> data_GBps() const;

  bool operator==(const NicPort& other) const { return nic == other.nic && port == other.port; }
};

using NicPorts = std::vector<NicPort>;

inline bool is_among(const NicPort& port, const NicPorts& ports) {
  return std::ranges::find(ports, port) != ports.end();
}

template <class Test>
NicPorts ports_that(NicPorts ports, Test test) {
  std::erase_if(ports, [&](const NicPort& port) { return !std::invoke(test, port); });
  return ports;
}

std::vector<std::string> names_of_ports(const NicPorts& ports);
// One of the active ports of the rate and link layer that carry most in all.
std::optional<NicPort> typical_port(const NicPorts& ports);

}  // namespace commgauge
