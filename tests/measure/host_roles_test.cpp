#include "measure/runs/congestion/host_roles.hpp"

#include <fmt/format.h>

#include <random>
#include <set>

#include "support/matchers.hpp"

namespace commgauge::testing {
namespace {

Roster roster_of_hosts(std::size_t hosts, std::size_t ranks_each) {
  std::vector<std::string> names;
  for (std::size_t rank = 0; rank < hosts * ranks_each; ++rank)
    names.push_back(fmt::format("h{}.site", rank % hosts));
  return Roster(names);
}

TEST(HostRoles, EveryHostHasOnePartAndTheMeasuringOnesCoverTheSwitches) {
  std::mt19937 random(11);
  for (int i = 0; i < 200; ++i) {
    const std::size_t hosts = 4 + random() % 60;
    const Roster roster = roster_of_hosts(hosts, 1 + random() % 3);
    RoleRequest request;
    const auto leaves = 1 + random() % 9;
    for (std::size_t host = 0; host < hosts; ++host)
      request.switches.push_back(static_cast<int>(random() % leaves));
    const HostRoles roles = assign_roles(roster, request);
    EXPECT_EQ(roles.measuring.size(), std::max<std::size_t>((hosts + 4) / 5, 2));

    std::set<int> covered;
    for (const std::size_t host : roles.measuring)
      covered.insert(request.switches[roster.host_index(roles.hosts[host][0])]);
    EXPECT_EQ(covered.size(),
              std::min(roles.measuring.size(),
                       std::set(request.switches.begin(), request.switches.end()).size()));

    Groups groups = roles.groups_on(roles.measuring);
    for (const HostRoles::LoadSet& set : roles.loading)
      std::ranges::move(roles.groups_on(set.hosts), std::back_inserter(groups));
    std::multiset<int> ranks;
    for (const std::vector<int>& group : groups) {
      EXPECT_GE(group.size(), 2);
      EXPECT_EQ(roster.count_hosts(group), group.size());
      ranks.insert(group.begin(), group.end());
    }
    EXPECT_EQ(ranks.size(), roster.ranks());
    EXPECT_EQ(std::ranges::adjacent_find(ranks), ranks.end());
  }
}

TEST(HostRoles, WithoutSwitchesTheEndsOfTheLaunchMeasure) {
  EXPECT_THAT(assign_roles(roster_of_hosts(8, 1), {}).measuring, ElementsAre(0, 7));
  EXPECT_THAT(assign_roles(roster_of_hosts(8, 1), {.names = {"h5", "h2.site"}}).measuring,
              ElementsAre(2, 5));
  EXPECT_THAT(refusal_of([] {
                assign_roles(roster_of_hosts(8, 1), {.names = {"h1", "h9"}});
              }),
              HasSubstr("h9 is not a host"));
  EXPECT_THAT(refusal_of([] { assign_roles(roster_of_hosts(3, 8), {}); }),
              HasSubstr("24 ranks on 3 hosts"));
}

}  // namespace
}  // namespace commgauge::testing
