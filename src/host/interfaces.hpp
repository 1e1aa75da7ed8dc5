// What the kernel says of this host's network interfaces. `root` stands for "/".
#pragma once

#include <filesystem>

#include "commgauge/results.hpp"

namespace commgauge {

// MTU, speed and state, under names such as "eth0 mtu".
Facts read_interfaces(const std::filesystem::path& root = "/");

// Error counters, and TCP's segments sent and retransmitted.
Facts read_counters(const std::filesystem::path& root = "/");

// The counters that rose, and those that cannot be read.
Facts rise_between(const Facts& before, const Facts& after);

}  // namespace commgauge
