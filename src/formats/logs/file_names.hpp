// What the names of files say about the logs in them. They only ever supply what a log lacks.
#pragma once

#include "formats/logs/log.hpp"

namespace commgauge {

// "a.log" for "logs/a.log.gz".
std::string unpacked_name(const std::string& path);

// The operation, if the name has exactly one.
std::optional<Operation> operation_in_name(const std::string& path);

// "np16", "16ranks" or "ranks-16". A bare "n16" is as often nodes as ranks, and does not count.
std::optional<int> ranks_in_name(const std::string& path);

// Recognises a sweep over pairs, such as bw_a1_a2.log, bw_a1_a3.log, bw_a2_a3.log. Its logs get
// their hosts, and those that died before they said anything get the rest from their siblings.
void complete_pair_sweeps(std::span<Log> logs);

}  // namespace commgauge
