// Command lines in a log, and where they put the ranks.
#pragma once

#include <initializer_list>

#include "formats/logs/log.hpp"

namespace commgauge {

// A command line of a launcher, or of a benchmark alone. What its flags leave open, or say in two
// ways, stays unknown.
std::optional<Launch> launch_of_command(const Words& line);

// The launcher and the benchmark of such a line, with those of their arguments that are known to be
// harmless. Nothing if it starts no benchmark.
std::vector<std::string> known_arguments(const Words& line);

// The value that the benchmark itself was given for one of these flags, or "".
std::string_view argument_of(const Launch& launch, std::initializer_list<std::string_view> names);
bool has_argument(const Launch& launch, std::initializer_list<std::string_view> names);

}  // namespace commgauge
