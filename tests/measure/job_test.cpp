#include <map>
#include <random>
#include <set>

#include "measure/coordination/hang_notes.hpp"
#include "measure/job/groups.hpp"
#include "measure/runs/rechecks.hpp"
#include "support/matchers.hpp"

namespace commgauge::testing {
namespace {

Roster roster_of(int hosts, int per_host) {
  std::vector<std::string> names;
  for (int rank = 0; rank < hosts * per_host; ++rank)
    names.push_back(fmt::format("h{}", rank % hosts));
  return Roster(names);
}

bool are_disjoint(const std::vector<Pair>& pairs) {
  std::set<int> ranks;
  for (const Pair pair : pairs) ranks.insert({pair.src, pair.dst});
  return ranks.size() == 2 * pairs.size();
}

// Checks on the way that each slot's pairs are disjoint, and that none comes twice.
std::set<Pair> pairs_of(const Schedule& schedule) {
  std::set<Pair> all;
  for (std::size_t i = 0; i < schedule.size(); ++i) {
    EXPECT_TRUE(are_disjoint(schedule.slot(i)));
    for (const Pair pair : schedule.slot(i)) EXPECT_TRUE(all.insert(pair).second);
  }
  return all;
}

TEST(Schedule, CoversEveryDirectedPairOnceInTheFewestRounds) {
  for (int hosts = 2; hosts <= 40; ++hosts) {
    const Schedule schedule(roster_of(hosts, 2), {});
    EXPECT_EQ(pairs_of(schedule).size(), hosts * (hosts - 1));
    EXPECT_EQ(schedule.size(), 2 * (hosts % 2 == 0 ? hosts - 1 : hosts));
  }
}

TEST(Schedule, HonoursItsOptions) {
  const Roster roster = roster_of(5, 3);
  EXPECT_EQ(pairs_of(Schedule(roster, {.endpoints = Endpoints::ranks})).size(), 15 * 14);
  EXPECT_EQ(pairs_of(Schedule(roster, {.endpoints = Endpoints::local})).size(), 5 * 6);
  EXPECT_EQ(pairs_of(Schedule(roster, {.pattern = LinkPattern::star})).size(), 8);
  EXPECT_EQ(Schedule(roster, {.serial = true}).size(), 20);
  EXPECT_EQ(pairs_of(Schedule(roster, {.rounds = 2})).size(), 8);
  EXPECT_EQ(pairs_of(Schedule(roster_of(1, 4), {})).size(), 12);
  const std::set<Pair> rails = pairs_of(Schedule(roster, {.endpoints = Endpoints::rails}));
  EXPECT_EQ(rails.size(), 3 * 20);
  for (const Pair pair : rails) EXPECT_EQ(roster.local_rank(pair.src), roster.local_rank(pair.dst));
}

TEST(Schedule, ASampleJoinsAllHostsAndHoldsEverySmallerOne) {
  for (int hosts = 4; hosts <= 70; ++hosts) {
    const std::set<Pair> sample = pairs_of(Schedule(roster_of(hosts, 1), {.rounds = 3}));
    EXPECT_TRUE(
        std::ranges::includes(pairs_of(Schedule(roster_of(hosts, 1), {.rounds = 7})), sample));
    std::set<int> joined{0};
    for (std::size_t before = 0; std::exchange(before, joined.size()) < joined.size();) {
      for (const Pair pair : sample) {
        if (joined.contains(pair.src)) joined.insert(pair.dst);
      }
    }
    EXPECT_EQ(joined.size(), hosts);
  }
}

TEST(Schedule, OneHalfSendsToTheOtherOnEachRail) {
  const auto slots = slots_across(roster_of(5, 2), {4, 3, 2, 1, 0}, true);
  ASSERT_EQ(slots.size(), 4);
  EXPECT_THAT(slots[0], ElementsAre(Pair{4, 1}, Pair{3, 0}));
  EXPECT_THAT(slots[3], ElementsAre(Pair{6, 9}, Pair{5, 8}));
}

TEST(Rechecks, EverySuspectIsPlannedOnceAndFewRunAlone) {
  std::mt19937 random(9);
  for (const int count : {5, 300}) {
    std::vector<SuspectPair> suspects;
    std::set<Pair> wanted;
    for (int i = 0; i < count; ++i) {
      const int src = static_cast<int>(random() % 64);
      suspects.push_back({{src, (src + 1 + static_cast<int>(random() % 63)) % 64}});
      wanted.insert(suspects.back().pair);
    }
    std::multiset<Pair> planned;
    for (const Recheck& recheck : plan_rechecks(suspects, 64, 64)) {
      EXPECT_TRUE(are_disjoint(recheck.pairs));
      EXPECT_LE(recheck.pairs.size(), count == 5 ? 1 : 16);
      planned.insert(recheck.pairs.begin(), recheck.pairs.end());
    }
    EXPECT_TRUE(std::ranges::equal(planned, wanted));
  }
}

TEST(Groups, LieAsTensorAndDataParallelGroupsDo) {
  EXPECT_EQ(strided_groups(8, 4, 1), (Groups{{0, 1, 2, 3}, {4, 5, 6, 7}}));
  EXPECT_EQ(strided_groups(8, 2, 2), (Groups{{0, 2}, {1, 3}, {4, 6}, {5, 7}}));
  EXPECT_EQ(groups_for(Operation::latency, Roster({"a", "a", "b", "b"})), (Groups{{0, 2}}));
  EXPECT_EQ(groups_for(Operation::multipair, Roster({"a", "b", "a", "b"})),
            (Groups{{0, 1}, {2, 3}}));
}

TEST(HangNotes, OnlyARankThatCouldHaveLeftANoteIsCalledSilent) {
  const std::vector<Note> notes{{0, "h0", {"latency 8", 1}}};
  const Ending ending = explain_hang(notes, {3, {"h0", "h1", "h2"}, {true, true, false}}, 5);
  EXPECT_THAT(ending.silent_hosts, ElementsAre("h1"));
  EXPECT_THAT(ending.detail, AllOf(HasSubstr("is waiting for rank 1 on h1 in latency 8"),
                                   HasSubstr("the state of rank 2 is not known")));
  EXPECT_THAT(advice_on_hang(ending), HasSubstr("On h1, check"));
}

TEST(Schedule, NeighboursMeetOnceEachAndNoRankIsInTwoPairs) {
  for (std::size_t hosts = 2; hosts < 12; ++hosts) {
    std::vector<std::string> names;
    for (std::size_t host = 0; host < hosts; ++host)
      names.insert(names.end(), host == 1 ? 3 : 4, std::to_string(host));
    std::map<std::size_t, std::set<std::size_t>> partners;
    for (const HostPairs& round : rounds_of_neighbours(hosts)) {
      for (const auto& [one, other] : round) {
        EXPECT_TRUE(partners[one].insert(other).second);
        partners[other].insert(one);
      }
      for (const std::size_t shift : {0U, 1U}) {
        const Roster roster(names);
        std::set<int> busy;
        for (const Pair pair : pairs_on_all_rails(roster, round, shift)) {
          EXPECT_TRUE(busy.insert(pair.src).second && busy.insert(pair.dst).second);
          EXPECT_EQ(roster.local_rank(pair.src) == roster.local_rank(pair.dst), shift == 0);
        }
      }
    }
    for (std::size_t host = 0; host < hosts; ++host)
      EXPECT_EQ(partners[host].size(), std::min<std::size_t>(hosts - 1, 2));
  }
}

}  // namespace
}  // namespace commgauge::testing
