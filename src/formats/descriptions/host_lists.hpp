// Slurm's lists of hosts, such as "rack[1-2]n[01-03],login".
#pragma once

#include <string>
#include <string_view>

#include "commgauge/topology.hpp"

namespace commgauge {

// Its errors do not say where they are.
class HostLists {
 public:
  // With several rails a host is listed more than once, and its first switch counts.
  void add(std::string_view hosts, const std::string& leaf, Topology& topology);

 private:
  std::size_t room_ = 1'000'001;
};

}  // namespace commgauge
