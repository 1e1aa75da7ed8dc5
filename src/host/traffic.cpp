#include "host/traffic.hpp"

#include "results/numbers.hpp"

namespace commgauge {

TrafficWatch::TrafficWatch(SysfsPath sysfs) : sysfs_(std::move(sysfs)), before_(read_sent()) {}

TrafficWatch::Sent TrafficWatch::read_sent() const {
  const auto count = [](const SysfsPath& file) {
    return number_in<Bytes>(attribute(file)).value_or(0);
  };
  Sent sent;
  for (const SysfsPath& interface : entries_of(sysfs_ / "class/net")) {
    if (interface.filename() == "lo") continue;
    sent[{is_present(interface / "device") ? Carrier::interface : Carrier::software,
          interface.filename()}] = count(interface / "statistics/tx_bytes");
  }
  // InfiniBand counts words of four bytes. A port without that counter counts bytes.
  for (const auto& [device, number, port] : rdma_ports(sysfs_)) {
    const Bytes words = count(port / "counters/port_xmit_data");
    sent[{Carrier::rdma, name_of_port(device, number)}] =
        words > 0 ? 4 * words : count(port / "hw_counters/tx_bytes");
  }
  return sent;
}

// IP over InfiniBand shows on the port too, and a bond on its members, so the first kind that
// accounts for the traffic is the one that carried it.
std::optional<Route> TrafficWatch::route_of(Bytes least) const {
  std::map<Carrier, std::map<std::string, Bytes>> rises;
  for (const auto& [key, bytes] : read_sent()) {
    const auto before = before_.find(key);
    if (before != before_.end() && bytes > before->second)
      rises[key.first][key.second] = bytes - before->second;
  }
  for (const auto& [carrier, nics] : rises) {
    Bytes total = 0;
    for (const auto& nic : nics) total += nic.second;
    if (total < least) continue;
    Route route{.transport = std::string(carrier == Carrier::rdma ? "RDMA" : Route::sockets)};
    for (const auto& [name, bytes] : nics) {
      if (10 * bytes >= total) route.nics.push_back(name);
    }
    return route;
  }
  return std::nullopt;
}

}  // namespace commgauge
