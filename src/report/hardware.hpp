#pragma once

#include <iosfwd>

#include "commgauge/hardware.hpp"

namespace commgauge {

// The GPUs and NICs of a host, where they lie, and the identities that a vendor asks for.
void print_hardware(std::ostream& out, const std::string& host, const Hardware& hardware,
                    const std::vector<std::string>& rails = {});

// Its GPUs and the ports that were taken for its rails, in a line or two each.
void print_main_devices(std::ostream& out, const Hardware& hardware,
                        const std::vector<std::string>& rails);

}  // namespace commgauge
