#pragma once

#include <map>
#include <string>

namespace commgauge {

// The leaf switch of each host.
using Topology = std::map<std::string, std::string, std::less<>>;

// Null if the host is not listed. MPI may give a full domain name where Slurm has the short one.
inline const std::string* switch_of(const Topology& topology, std::string_view host) {
  auto found = topology.find(host);
  if (found == topology.end()) found = topology.find(host.substr(0, host.find('.')));
  return found == topology.end() ? nullptr : &found->second;
}

}  // namespace commgauge
