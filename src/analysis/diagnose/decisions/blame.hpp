// Which hosts are left out for a fault of their own or their switch's. Each function takes a Fault
// or a Finding.
#pragma once

#include <map>

#include "commgauge/diagnosis.hpp"

namespace commgauge {

// Either end of a bad pair would do, so neither is blamed.
bool is_of_hosts(const auto& fault) {
  return fault.blames_hosts && fault.kind != FindingKind::pair;
}

// Each excluded host that is blamed, with the index of its worst fault.
std::vector<std::pair<std::string, std::size_t>> blame_for(const std::vector<std::string>& excluded,
                                                           const auto& faults) {
  std::map<std::string_view, std::size_t> worst;
  for (std::size_t i = 0; i < faults.size(); ++i) {
    if (!is_of_hosts(faults[i])) continue;
    for (const std::string& host : faults[i].hosts) worst.try_emplace(host, i);
  }
  std::vector<std::pair<std::string, std::size_t>> blame;
  for (const std::string& host : excluded) {
    if (const auto found = worst.find(host); found != worst.end())
      blame.emplace_back(host, found->second);
  }
  return blame;
}

}  // namespace commgauge
