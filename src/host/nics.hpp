#pragma once

#include "host/sysfs.hpp"

namespace commgauge {

// Every RDMA device, and every other interface that has hardware behind it.
std::vector<Device> read_nics(const SysfsPath& sysfs);

}  // namespace commgauge
