// Slurm's lists of hosts, such as "rack[1-2]n[01-03],login".
#pragma once

#include <string>
#include <string_view>

#include <vector>
#include "commgauge/topology.hpp"

namespace commgauge {

// Its errors do not say where they are.
class HostLists {
 public:
  explicit HostLists(bool by_rail) : by_rail_(by_rail) {}

  // With several rails a host is listed more than once. Its first switch counts as its own, and
  // `by_rail` gives "host:0" the first, "host:1" the second and so on.
  void add(std::string_view hosts, const std::string& leaf, Topology& topology);

 private:
  bool by_rail_;
  std::size_t room_ = 1'000'001;
};

std::vector<std::string> expand_host_list(std::string_view hosts);

// Empty if the list is.
std::string first_host_in(std::string_view hosts);

// Such as "n[01-03,07],login", in the order given.
std::string fold_hosts(const std::vector<std::string>& hosts);

}  // namespace commgauge
