#include "host/interfaces.hpp"

#include <ifaddrs.h>

#include <fstream>
#include <set>
#include <sstream>

#include "results/counters.hpp"
#include "results/numbers.hpp"

namespace commgauge {
namespace {

std::string fact_in(const SysfsPath& file) {
  const std::string line = attribute(file);
  return line.empty() || line == "-1" ? std::string(unknown_fact) : line;
}

bool is_hardware(const SysfsPath& interface) { return is_present(interface / "device"); }

// Hardware, and whatever else has an address. That leaves out the host's ends of containers' links.
std::vector<SysfsPath> ethernet_interfaces(const SysfsPath& sysfs) {
  std::set<std::string> addressed;
  if (ifaddrs* list = nullptr; getifaddrs(&list) == 0) {
    for (const ifaddrs* entry = list; entry != nullptr; entry = entry->ifa_next) {
      if (entry->ifa_addr != nullptr && entry->ifa_addr->sa_family == AF_INET)
        addressed.insert(entry->ifa_name);
    }
    freeifaddrs(list);
  }
  std::vector<SysfsPath> interfaces = entries_of(sysfs / "class/net");
  std::erase_if(interfaces, [&](const SysfsPath& path) {
    return path.filename() == "lo" || !(is_hardware(path) || addressed.contains(path.filename()));
  });
  return interfaces;
}

// Each file has a line of names, and then a line of values, for each protocol.
void read_tcp_counters(const SysfsPath& proc, Facts& counters) {
  counters[tcp_retransmitted] = unknown_fact;
  for (const char* file : {"net/snmp", "net/netstat"}) {
    std::ifstream in(proc / file);
    for (std::string names, values; std::getline(in, names) && std::getline(in, values);) {
      if (!names.starts_with("Tcp")) continue;
      std::istringstream name_words(names);
      std::istringstream value_words(values);
      for (std::string name, value; name_words >> name && value_words >> value;) {
        if (name == "RetransSegs") counters[tcp_retransmitted] = value;
        if (name == "OutSegs") counters[tcp_sent] = value;
        if (name == "TCPOFOQueue") counters[tcp_out_of_order] = value;
      }
    }
  }
}

}  // namespace

Facts read_interfaces(const SysfsPath& sysfs) {
  Facts facts;
  for (const SysfsPath& interface : ethernet_interfaces(sysfs)) {
    const std::string name = interface.filename();
    const std::string state = fact_in(interface / "operstate");
    const std::string speed = fact_in(interface / "speed");
    facts[name + " mtu"] = fact_in(interface / "mtu");
    // Only hardware that is up must have a speed, and only hardware a state.
    if (state != unknown_fact || is_hardware(interface)) facts[name + " state"] = state;
    if (speed != unknown_fact) facts[name + " speed"] = speed + " Mb/s";
    if (state != "down" && is_hardware(interface)) facts.try_emplace(name + " speed", unknown_fact);
  }
  for (const auto& [device, number, port] : rdma_ports(sysfs)) {
    facts[fmt::format("{}:{} speed", device, number)] = fact_in(port / "rate");
    facts[fmt::format("{}:{} state", device, number)] = fact_in(port / "state");
  }
  if (facts.empty()) facts["the network interfaces"] = unknown_fact;
  return facts;
}

Facts read_counters(const SysfsPath& sysfs, const SysfsPath& proc) {
  Facts counters;
  const auto add = [&](const std::string& owner, const Facts& found) {
    for (const auto& [name, value] : found) counters[fmt::format("{} {}", owner, name)] = value;
  };
  for (const SysfsPath& interface : ethernet_interfaces(sysfs)) {
    Facts found = counters_of_interface(interface);
    found["tx_dropped"] = fact_in(interface / "statistics/tx_dropped");
    if (is_present(interface / "carrier_changes"))
      found["carrier_changes"] = fact_in(interface / "carrier_changes");
    found.try_emplace("rx_crc_errors", unknown_fact);
    add(interface.filename(), found);
  }
  for (const auto& [device, number, port] : rdma_ports(sysfs)) {
    Facts found = counters_of_port(port);
    if (found.empty()) found["symbol_error"] = unknown_fact;
    add(fmt::format("{}:{}", device, number), found);
  }
  read_tcp_counters(proc, counters);
  return counters;
}

Facts rise_between(const Facts& before, const Facts& after) {
  Facts rises;
  for (const auto& [name, text] : before) {
    const auto later = after.find(name);
    const auto first = number_in<std::uint64_t>(text);
    const auto last = later == after.end() ? std::nullopt : number_in<std::uint64_t>(later->second);
    // A counter that fell was reset, so its rise cannot be known.
    if (!first || last < first) {
      rises[name] = unknown_fact;
    } else if (last > first) {
      rises[name] = std::to_string(*last - *first);
    }
  }
  return rises;
}

}  // namespace commgauge
