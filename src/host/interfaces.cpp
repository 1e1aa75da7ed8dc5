#include "host/interfaces.hpp"

#include <ifaddrs.h>

#include <fstream>
#include <set>
#include <sstream>

#include "results/numbers.hpp"

namespace commgauge {
namespace {

namespace fs = std::filesystem;

std::string first_line(const fs::path& file) {
  std::ifstream in(file);
  std::string line;
  return std::getline(in, line) && !line.empty() && line != "-1" ? line : std::string(unknown_fact);
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code ignored;
  return {fs::directory_iterator(folder, ignored), fs::directory_iterator()};
}

bool is_hardware(const fs::path& interface) {
  std::error_code ignored;
  return fs::exists(interface / "device", ignored);
}

// Hardware, and whatever else has an address. That leaves out the host's ends of containers' links.
std::vector<fs::path> ethernet_interfaces(const fs::path& root) {
  std::set<std::string> addressed;
  if (ifaddrs* list = nullptr; getifaddrs(&list) == 0) {
    for (const ifaddrs* entry = list; entry != nullptr; entry = entry->ifa_next) {
      if (entry->ifa_addr != nullptr && entry->ifa_addr->sa_family == AF_INET)
        addressed.insert(entry->ifa_name);
    }
    freeifaddrs(list);
  }
  std::vector<fs::path> interfaces = entries_of(root / "sys/class/net");
  std::erase_if(interfaces, [&](const fs::path& path) {
    return path.filename() == "lo" || !(is_hardware(path) || addressed.contains(path.filename()));
  });
  return interfaces;
}

std::map<std::string, fs::path> rdma_ports(const fs::path& root) {
  std::map<std::string, fs::path> ports;
  for (const fs::path& device : entries_of(root / "sys/class/infiniband")) {
    for (const fs::path& port : entries_of(device / "ports")) {
      ports[device.filename().string() + ":" + port.filename().string()] = port;
    }
  }
  return ports;
}

// Each file has a line of names, and then a line of values, for each protocol.
void read_tcp_counters(const fs::path& root, Facts& counters) {
  counters["tcp retransmitted"] = unknown_fact;
  for (const char* file : {"proc/net/snmp", "proc/net/netstat"}) {
    std::ifstream in(root / file);
    for (std::string names, values; std::getline(in, names) && std::getline(in, values);) {
      if (!names.starts_with("Tcp")) continue;
      std::istringstream name_words(names);
      std::istringstream value_words(values);
      for (std::string name, value; name_words >> name && value_words >> value;) {
        if (name == "RetransSegs") counters["tcp retransmitted"] = value;
        if (name == "OutSegs") counters["tcp sent"] = value;
        if (name == "TCPOFOQueue") counters["tcp received out of order"] = value;
      }
    }
  }
}

}  // namespace

Facts read_interfaces(const fs::path& root) {
  Facts facts;
  for (const fs::path& interface : ethernet_interfaces(root)) {
    const std::string name = interface.filename();
    const std::string state = first_line(interface / "operstate");
    const std::string speed = first_line(interface / "speed");
    facts[name + " mtu"] = first_line(interface / "mtu");
    // Only hardware that is up must have a speed, and only hardware a state.
    if (state != unknown_fact || is_hardware(interface)) facts[name + " state"] = state;
    if (speed != unknown_fact) facts[name + " speed"] = speed + " Mb/s";
    if (state != "down" && is_hardware(interface)) facts.try_emplace(name + " speed", unknown_fact);
  }
  for (const auto& [name, port] : rdma_ports(root)) {
    facts[name + " speed"] = first_line(port / "rate");
    facts[name + " state"] = first_line(port / "state");
  }
  if (facts.empty()) facts["the network interfaces"] = unknown_fact;
  return facts;
}

Facts read_counters(const fs::path& root) {
  Facts counters;
  for (const fs::path& interface : ethernet_interfaces(root)) {
    for (const char* counter :
         {"rx_errors", "tx_errors", "rx_crc_errors", "rx_missed_errors", "tx_dropped"}) {
      counters[interface.filename().string() + " " + counter] =
          first_line(interface / "statistics" / counter);
    }
  }
  for (const auto& [name, port] : rdma_ports(root)) {
    for (const char* counter : {"symbol_error", "link_downed", "link_error_recovery",
                                "port_rcv_errors", "port_xmit_discards"}) {
      counters[name + " " + counter] = first_line(port / "counters" / counter);
    }
  }
  read_tcp_counters(root, counters);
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
