#include <random>
#include <set>

#include "measure/crew.hpp"
#include "measure/hang_notes.hpp"
#include "measure/interfaces.hpp"
#include "measure/rechecks.hpp"
#include "measure/settings.hpp"
#include "support/folder.hpp"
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
    for (const Recheck& recheck : plan_rechecks(suspects, 64)) {
      EXPECT_TRUE(are_disjoint(recheck.pairs));
      EXPECT_LE(recheck.pairs.size(), count == 5 ? 1 : 8);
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

TEST(Layouts, NoTwoReceivesOfAnyOperationShareMemory) {
  for (std::size_t op = 0; op < names_of(Operation{}).size(); ++op) {
    if (static_cast<Operation>(op) == Operation::messages) continue;
    const Layout layout = layout_of({.op = static_cast<Operation>(op),
                                     .bytes = 64,
                                     .window = 3,
                                     .rank = 1,
                                     .ranks = 4,
                                     .root = 1,
                                     .peer = 0});
    Bytes end = 0;
    for (const Part& part : layout.outputs)
      EXPECT_GE(part.offset, std::exchange(end, part.offset + part.bytes));
    EXPECT_EQ(end, layout.recv_bytes);
  }
}

TEST(Settings, SecretsAreNeverRecorded) {
  EXPECT_TRUE(is_recorded_setting("NCCL_IB_HCA", "mlx5"));
  EXPECT_FALSE(is_recorded_setting("HOME", "/home/a"));
  EXPECT_FALSE(is_recorded_setting("NCCL_PLUGIN_TOKEN", "x"));
  EXPECT_FALSE(is_recorded_setting("FI_auth_key", "x"));
  EXPECT_FALSE(is_recorded_setting("UCX_EXTRA", "password=x"));
  EXPECT_FALSE(is_recorded_setting("OMPI_MCA_orte_precondition_transports", "x"));
}

TEST(Interfaces, WhatCannotBeReadIsUnknown) {
  const Folder root;
  root.write("sys/class/net/fast0/device", "");
  root.write("sys/class/net/fast0/mtu", "9000\n");
  root.write("sys/class/net/fast0/operstate", "up\n");
  root.write("sys/class/net/fast0/speed", "-1\n");
  root.write("sys/class/net/veth-of-a-container/mtu", "1500\n");
  root.write("sys/class/infiniband/mlx5_0/ports/1/rate", "400 Gb/sec (4X NDR)\n");
  EXPECT_EQ(read_interfaces(root.path()), (Facts{{"fast0 mtu", "9000"},
                                                 {"fast0 state", "up"},
                                                 {"fast0 speed", "unknown"},
                                                 {"mlx5_0:1 speed", "400 Gb/sec (4X NDR)"},
                                                 {"mlx5_0:1 state", "unknown"}}));

  const auto counters = [&](int errors) {
    root.write("sys/class/net/fast0/statistics/rx_errors", fmt::to_string(errors));
    root.write("sys/class/net/fast0/statistics/tx_errors", "4");
    root.write("proc/net/snmp",
               fmt::format("Ip: A\nIp: 1\nTcp: OutSegs RetransSegs\nTcp: 9 {}\n", 2 * errors));
    return read_counters(root.path());
  };
  const Facts before = counters(2);
  const Facts rises = rise_between(before, counters(5));
  EXPECT_EQ(rises.at("fast0 rx_errors"), "3");
  EXPECT_EQ(rises.at("tcp retransmitted"), "6");
  EXPECT_EQ(rises.at("fast0 rx_crc_errors"), "unknown");
  EXPECT_FALSE(rises.contains("fast0 tx_errors"));
}

TEST(HangNotes, OnlyARankThatCouldHaveLeftANoteIsCalledSilent) {
  const std::vector<Note> notes{{0, "h0", {"latency 8", 1}}};
  const Ending ending = explain_hang(notes, {3, roster_of(3, 1), {true, true, false}}, 5);
  EXPECT_THAT(ending.silent_hosts, ElementsAre("h1"));
  EXPECT_THAT(ending.detail, AllOf(HasSubstr("waits for rank 1 on h1 in latency 8"),
                                   HasSubstr("no note from rank 2")));
}

}  // namespace
}  // namespace commgauge::testing
