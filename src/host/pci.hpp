// One function on the PCI bus.
#pragma once

#include "host/sysfs.hpp"

namespace commgauge {

bool is_pci_address(std::string_view name);

// Adds the function in `folder`, and the bridges above it, unless they are listed already.
void add_with_bridges(const SysfsPath& folder, std::vector<PciFunction>& functions);

// What its folder says of it as a GPU or a NIC.
Device read_pci_device(const SysfsPath& folder);

}  // namespace commgauge
