// Finds the NICs that a library uses, by what they send meanwhile. MPI has no way to ask.
#pragma once

#include "commgauge/results.hpp"
#include "host/sysfs.hpp"

namespace commgauge {

class TrafficWatch {
 public:
  explicit TrafficWatch(SysfsPath sysfs);

  // The transport and NICs that have carried `least` bytes or more since this was made. Nothing
  // if the counters do not show that much.
  [[nodiscard]] std::optional<Route> route_of(Bytes least) const;

 private:
  enum class Carrier : std::uint8_t { interface, rdma, software };
  using Sent = std::map<std::pair<Carrier, std::string>, Bytes>;

  [[nodiscard]] Sent read_sent() const;

  SysfsPath sysfs_;
  Sent before_;
};

}  // namespace commgauge
