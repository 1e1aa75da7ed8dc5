#pragma once

#include <iosfwd>

#include "commgauge/hardware.hpp"

namespace commgauge {

// The GPUs and NICs of a host, where they lie, and the identities that a vendor asks for.
void print_hardware(std::ostream& out, const std::string& host, const Hardware& hardware,
                    const std::vector<std::string>& rails = {});

}  // namespace commgauge
