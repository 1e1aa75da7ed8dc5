// Fabrics whose flows share their links, and what may be done to their hosts.
#include "support/facts.hpp"
#include "support/flow_judge.hpp"
#include "support/matchers.hpp"

namespace commgauge::testing {
namespace {

TEST(SharedLinks, NoHealthyHostIsBlamedAndHostFaultsAreNamed) {
  for (const flows::FaultKind kind : flows::fault_kinds) {
    for (const unsigned seed : {6U, 17U, 31U, 45U, 50U, 71U, 73U, 83U}) {
      const flows::Judgement judgement = flows::Trial(seed, kind, seed % 2 == 0).judge();
      EXPECT_FALSE(judgement.blames_healthy_host || judgement.breaks_promise) << kind.name << seed;
      const bool must_be_exact =
          kind.name == "none" || kind.name == "dead_host" || kind.name == "slow_host";
      EXPECT_TRUE(judgement.is_exact || !must_be_exact || !judgement.counts) << kind.name << seed;
    }
  }
}

TEST(SharedLinks, CheckFindsOneSlowUplinkOfSeveral) {
  const auto kind = std::ranges::find(flows::fault_kinds, "slow_uplink", &flows::FaultKind::name);
  for (const unsigned seed : {8U, 19U, 50U, 71U})
    EXPECT_TRUE(flows::Trial(seed, *kind, true).judge().is_exact) << seed;
}

TEST(Proof, MostHostsCanBeSlow) {
  const Assessment assessment =
      assess(matrix_of(16, [](int s, int d) { return s % 7 == 0 && d % 7 == 0 ? 10 : 7.2; }));
  EXPECT_THAT(assessment.faults,
              AllOf(::testing::SizeIs(13), Each(Field(&Fault::action, Action::drain))));
  EXPECT_THAT(assessment.decisions.cleared, ElementsAre("h0", "h7", "h14"));
  EXPECT_NEAR(assessment.tiers.at(0).GBps.value(), 10, 1e-3);
}

TEST(Proof, HostsThatAreSlowByDifferentAmountsAreNoNoise) {
  for (const double step : {0.05, 0.08, 0.1}) {
    const auto rate = [=](int host) { return host < 3 ? 10 : 10 * (0.85 - step * (host - 3)); };
    const Assessment assessment =
        assess(matrix_of(9, [&](int s, int d) { return std::min(rate(s), rate(d)); }));
    EXPECT_THAT(assessment.decisions.cleared, ElementsAre("h0", "h1", "h2")) << step;
  }
}

TEST(Proof, OneFastPairSetsNoStandardHoweverItIsListed) {
  for (const bool both_ways : {false, true}) {
    Results results = matrix_of(8, [&](int s, int d) {
      return s > d && !both_ways ? 0 : s + d == 1 ? 10 : 6;
    });
    for (Record& record : results.records) record.op = Operation::sendrecv;
    EXPECT_EQ(assess(results).decisions.verdict, Verdict::unknown) << both_ways;
  }
}

TEST(Proof, AHostThatMayLieOneSwitchFurtherIsNotDrained) {
  const Results results = matrix_of(8, [](int s, int d) { return s == 7 || d == 7 ? 8.8 : 10; });
  EXPECT_EQ(assess(results).faults.at(0).action, Action::confirm_first);
  DiagnoseOptions one_switch;
  for (int host = 0; host < 8; ++host) one_switch.topology[host_name(host)] = "s";
  EXPECT_EQ(assess(results, one_switch).faults.at(0).action, Action::drain);
}

TEST(Proof, HostsThatAreSlowAlikeAreDrainedOnlyIfTheyShareNoLeaf) {
  const Results results =
      matrix_of(16, [](int s, int d) { return s % 4 == 1 || d % 4 == 1 ? 5 : 10; });
  EXPECT_THAT(assess(results).faults,
              AllOf(::testing::SizeIs(4), Each(Field(&Fault::action, Action::confirm_first))));
  EXPECT_THAT(assess(results).decisions.excluded, IsEmpty());
  DiagnoseOptions apart;
  DiagnoseOptions together;
  for (int host = 0; host < 16; ++host) {
    apart.topology[host_name(host)] = fmt::format("s{}", host / 4);
    together.topology[host_name(host)] = fmt::format("s{}", host % 4);
  }
  EXPECT_THAT(assess(results, apart).faults,
              AllOf(::testing::SizeIs(4), Each(Field(&Fault::action, Action::drain))));
  const Assessment leaf = assess(results, together);
  EXPECT_THAT(keys_of(leaf), ElementsAre("group h1,h5,h9,h13 both slow"));
  EXPECT_THAT(leaf.decisions.excluded, IsEmpty());
  EXPECT_THAT(leaf.decisions.uncleared, ElementsAre("h1", "h5", "h9", "h13"));
}

TEST(Proof, ADeadSpineIsOneFindingAndExcludesNobody) {
  std::mt19937 random(1);
  Results results = matrix_of(32, [](int, int) { return 10; });
  const auto leaf_of = [](Label end) { return std::stoi(end.str().substr(1)) / 8; };
  for (Record& record : results.records) {
    if (leaf_of(record.src) != leaf_of(record.dst) && random() % 4 == 0)
      record.status = Status::timeout;
  }
  const Assessment assessment = assess(results);
  ASSERT_EQ(assessment.faults.size(), 1);
  EXPECT_TRUE(assessment.faults[0].is_of_many_paths());
  EXPECT_THAT(assessment.decisions.excluded, IsEmpty());
}

TEST(Proof, ASweepThatWentOneWaySaysWhatItLacks) {
  const auto sweep = [](double last) {
    return assess(matrix_of(8, [=](int s, int d) { return s > d ? 0 : s == 6 ? last : 10; }));
  };
  const auto lacks = the_only<reason::OneWayOnly>(sweep(10));
  EXPECT_THAT(lacks.never_sent, ElementsAre("h7"));
  EXPECT_THAT(lacks.never_received, ElementsAre("h0"));
  EXPECT_THAT(sweep(2.5).decisions.uncleared, ElementsAre("h6", "h7"));
}

}  // namespace
}  // namespace commgauge::testing
