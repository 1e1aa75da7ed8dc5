#include "measure/runs/congestion/host_roles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "commgauge/error.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

using HostsBySwitch = std::vector<std::vector<std::size_t>>;

// Where the switches are unknown, each host stands for one.
HostsBySwitch line_up(const Roster& roster, const std::vector<int>& switches, HostRoles& roles) {
  std::map<int, Groups> by_switch;
  const Groups hosts =
      roster.hosts().size() > 1 ? roster.ranks_by_host() : strided_groups(roster.ranks(), 1, 1);
  const std::size_t fewest = std::ranges::min(hosts, {}, &std::vector<int>::size).size();
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    by_switch[switches.size() == hosts.size() ? switches[i] : static_cast<int>(i)]
        .emplace_back(hosts[i])
        .resize(fewest);
  }
  HostsBySwitch places;
  for (const auto& [number, behind] : by_switch) {
    places.emplace_back();
    for (const std::vector<int>& ranks : behind) {
      places.back().push_back(roles.hosts.size());
      roles.hosts.push_back(ranks);
    }
  }
  return places;
}

// One from each switch in turn. If that is more than is needed, from switches that lie evenly
// apart, with the first and the last among them.
std::vector<std::size_t> spread(const HostsBySwitch& switches, std::size_t count) {
  std::vector<std::size_t> chosen;
  for (std::size_t depth = 0; chosen.size() < count; ++depth) {
    std::vector<std::size_t> row;
    for (const std::vector<std::size_t>& hosts : switches) {
      if (depth < hosts.size()) row.push_back(hosts[depth]);
    }
    const std::size_t wanted = std::min(count - chosen.size(), row.size());
    for (std::size_t i = 0; i < wanted; ++i)
      chosen.push_back(row[i * (row.size() - 1) / std::max<std::size_t>(wanted - 1, 1)]);
  }
  return chosen;
}

std::vector<std::size_t> named(const std::vector<std::string>& names, const Roster& roster,
                               const HostRoles& roles) {
  std::vector<std::size_t> chosen;
  for (const std::string& name : names) {
    const auto found = std::ranges::find_if(roles.hosts, [&](const std::vector<int>& ranks) {
      const std::string& host = roster.host(ranks[0]);
      return host == name || host.starts_with(name + '.');
    });
    if (found == roles.hosts.end()) {
      throw InputError(fmt::format("--measuring: {} is not a host of this job, which has {}", name,
                                   list_some(roster.hosts())));
    }
    chosen.push_back(static_cast<std::size_t>(found - roles.hosts.begin()));
  }
  return chosen;
}

// GPCNeT's four sets, as far as each gets two hosts. Dealt in turn, every set spans the switches.
std::vector<HostRoles::LoadSet> deal_load(const std::vector<std::size_t>& hosts) {
  const std::vector ops{Operation::alltoall, Operation::incast, Operation::broadcast};
  if (hosts.size() < 2 * ops.size()) return {{hosts, ops}};
  std::vector<HostRoles::LoadSet> sets;
  for (const Operation op : ops) sets.push_back({{}, {op}});
  if (hosts.size() >= 8) sets.push_back({{}, {Operation::incast}});
  for (std::size_t i = 0; i < hosts.size(); ++i) sets[i % sets.size()].hosts.push_back(hosts[i]);
  return sets;
}

}  // namespace

Groups HostRoles::groups_on(const std::vector<std::size_t>& some) const {
  Groups groups(hosts.front().size());
  for (std::size_t local = 0; local < groups.size(); ++local) {
    for (const std::size_t host : some) groups[local].push_back(hosts[host][local]);
  }
  return groups;
}

HostRoles assign_roles(const Roster& roster, const RoleRequest& request) {
  HostRoles roles;
  const HostsBySwitch switches = line_up(roster, request.switches, roles);
  const std::size_t all = roles.hosts.size();
  if (all < least_congested_hosts) {
    throw InputError(fmt::format(
        "congestion needs four hosts, two to measure and two to load the network, and this "
        "job has {} on {}",
        count_of(static_cast<std::size_t>(roster.ranks()), "rank"),
        count_of(roster.hosts().size(), "host")));
  }
  // A fifth, as in GPCNeT.
  const std::size_t count = request.count.value_or(std::max<std::size_t>((all + 4) / 5, 2));
  roles.measuring = request.names.empty() ? spread(switches, std::min(count, all))
                                          : named(request.names, roster, roles);
  std::ranges::sort(roles.measuring);
  roles.measuring.erase(std::unique(roles.measuring.begin(), roles.measuring.end()),
                        roles.measuring.end());
  if (roles.measuring.size() < 2 || roles.measuring.size() + 2 > all) {
    throw InputError(fmt::format(
        "--measuring: give 2 to {} of the {} hosts; the others load the network", all - 2, all));
  }
  std::vector<std::size_t> rest;
  for (std::size_t host = 0; host < all; ++host) {
    if (!std::ranges::binary_search(roles.measuring, host)) rest.push_back(host);
  }
  roles.loading = deal_load(rest);
  return roles;
}

}  // namespace commgauge
