// What the kernel says of this host's network interfaces. `sysfs` stands for /sys.
#pragma once

#include "commgauge/results.hpp"
#include "host/sysfs.hpp"

namespace commgauge {

// MTU, speed and state, under names such as "eth0 mtu".
Facts read_interfaces(const SysfsPath& sysfs);

// Counters of errors and congestion, and TCP's segments sent and retransmitted.
Facts read_counters(const SysfsPath& sysfs, const SysfsPath& proc = "/proc");

// The counters that rose, and those that cannot be read.
Facts rise_between(const Facts& before, const Facts& after);

}  // namespace commgauge
