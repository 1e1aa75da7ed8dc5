#pragma once

#include "host/sysfs.hpp"

namespace commgauge {

// It only reads files, so it needs no GPU context and sends nothing. `sysfs` stands for /sys.
Hardware read_hardware(const SysfsPath& sysfs);

std::string host_name();

}  // namespace commgauge
