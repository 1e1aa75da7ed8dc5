// Reads the kernel's attribute files. One that is missing or unreadable gives nothing.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "commgauge/hardware.hpp"

namespace commgauge {

using SysfsPath = std::filesystem::path;

// Its first line.
std::string attribute(const SysfsPath& file);
// In natural order.
std::vector<SysfsPath> entries_of(const SysfsPath& folder);
bool is_present(const SysfsPath& path);
// The last part of where a link leads.
std::string link_name(const SysfsPath& link);

// Under `sysfs`, which stands for /sys.
struct RdmaPort {
  std::string device;
  int number;
  SysfsPath folder;
};
std::vector<RdmaPort> rdma_ports(const SysfsPath& sysfs);

// The health counters that a port, or an interface, has.
Facts counters_of_port(const SysfsPath& port);
Facts counters_of_interface(const SysfsPath& interface);

}  // namespace commgauge
