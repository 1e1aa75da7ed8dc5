#include "host/sysfs.hpp"

#include <algorithm>
#include <array>
#include <fstream>

#include "results/counters.hpp"
#include "results/numbers.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// The kernel writes "N/A (no PMA)" for a counter that a virtual function lacks.
void add_counter(Facts& counters, const SysfsPath& file) {
  std::string value = attribute(file);
  if (number_in<std::uint64_t>(value)) counters[file.filename()] = std::move(value);
}

}  // namespace

std::string attribute(const SysfsPath& file) {
  std::array<char, 4096> line{};  // the most that the kernel gives
  std::ifstream(file).getline(line.data(), line.size());
  return std::string(trimmed(line.data()));
}

std::vector<SysfsPath> entries_of(const SysfsPath& folder) {
  std::error_code ignored;
  std::vector<SysfsPath> entries{std::filesystem::directory_iterator(folder, ignored), {}};
  std::ranges::sort(entries, natural_less, &SysfsPath::native);
  return entries;
}

bool is_present(const SysfsPath& path) {
  std::error_code ignored;
  return exists(path, ignored);
}

std::string link_name(const SysfsPath& link) {
  std::error_code ignored;
  return read_symlink(link, ignored).filename();
}

std::vector<RdmaPort> rdma_ports(const SysfsPath& sysfs) {
  std::vector<RdmaPort> ports;
  for (const SysfsPath& device : entries_of(sysfs / "class/infiniband")) {
    for (const SysfsPath& port : entries_of(device / "ports")) {
      if (const auto number = number_in<std::uint8_t>(port.filename().native()))
        ports.push_back({device.filename(), *number, port});
    }
  }
  return ports;
}

Facts counters_of_port(const SysfsPath& port) {
  Facts counters;
  for (const PortCounter& counter : port_counters) {
    add_counter(counters, port / (counter.kind == CounterKind::link ? "counters" : "hw_counters") /
                              counter.name);
  }
  return counters;
}

Facts counters_of_interface(const SysfsPath& interface) {
  Facts counters;
  for (const char* name :
       {"rx_errors", "tx_errors", "rx_crc_errors", "rx_missed_errors", "tx_carrier_errors"})
    add_counter(counters, interface / "statistics" / name);
  return counters;
}

}  // namespace commgauge
