// The arguments of launchers and benchmarks that say how a run measured, and cannot hold a secret.
#pragma once

#include "formats/text/words.hpp"

namespace commgauge {

// Each appends those to `kept`, and "..." wherever it leaves others out.
void keep_launcher_flags(const Words& flags, std::vector<std::string>& kept);
void keep_benchmark_flags(const Words& flags, std::vector<std::string>& kept);

}  // namespace commgauge
