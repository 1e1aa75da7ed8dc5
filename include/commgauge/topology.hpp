#pragma once

#include <map>
#include <string>

namespace commgauge {

// The leaf switch of each host. Where rails have leaves of their own, "host:local_rank" gives them.
using Topology = std::map<std::string, std::string, std::less<>>;

// Null if the host is not listed. MPI may give a full domain name where Slurm has the short one.
inline const std::string* switch_of(const Topology& topology, std::string_view host) {
  auto found = topology.find(host);
  if (found == topology.end()) found = topology.find(host.substr(0, host.find('.')));
  return found == topology.end() ? nullptr : &found->second;
}

// Null unless that rail of the host, such as ":3", is listed itself.
inline const std::string* switch_of(const Topology& topology, std::string_view host,
                                    std::string_view rail) {
  auto found = topology.find(std::string(host).append(rail));
  if (found == topology.end())
    found = topology.find(std::string(host.substr(0, host.find('.'))).append(rail));
  return found == topology.end() ? nullptr : &found->second;
}

}  // namespace commgauge
