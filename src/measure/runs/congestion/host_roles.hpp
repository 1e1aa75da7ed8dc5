// Which hosts measure in a test of congestion, and which make the load.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "measure/job/groups.hpp"

namespace commgauge {

inline constexpr std::size_t least_congested_hosts = 4;

struct HostRoles {
  struct LoadSet {
    std::vector<std::size_t> hosts;
    std::vector<Operation> ops;  // in turn
  };

  // Switch by switch. Each has as many ranks as the one with the fewest. On one host, its ranks
  // stand in for hosts.
  std::vector<std::vector<int>> hosts;
  std::vector<std::size_t> measuring;
  std::vector<LoadSet> loading;

  // One group for each local rank, as in GPCNeT, so that no message stays inside a host.
  [[nodiscard]] Groups groups_on(const std::vector<std::size_t>& some) const;
};

struct RoleRequest {
  std::optional<std::size_t> count;  // of measuring hosts
  std::vector<std::string> names;    // or which they are
  std::vector<int> switches;         // a number for each host of the roster, if they are known
};

// Throws InputError if there are too few hosts for either side.
HostRoles assign_roles(const Roster& roster, const RoleRequest& request);

}  // namespace commgauge
