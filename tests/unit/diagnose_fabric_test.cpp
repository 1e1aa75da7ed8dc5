// Multi-rail fabrics: their leaves and pods, collisions, heavy tails and slight losses.

#include <sstream>

#include "commgauge/formats.hpp"
#include "support/fabrics.hpp"
#include "support/facts.hpp"
#include "support/matchers.hpp"
#include "support/planting.hpp"

namespace commgauge::testing {
namespace {

using Rates = std::function<double(int src, int dst, int rail)>;

// Every pair of 16 hosts on 4 rails, with 1% noise. A rate of 0 leaves the pair out.
Results rails_of(const Rates& share) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(1, 0.01);
  Results results;
  for (int rail = 0; rail < 4; ++rail) {
    for (int src = 0; src < 16; ++src) {
      for (int dst = 0; dst < 16; ++dst) {
        if (src == dst || share(src, dst, rail) == 0) continue;
        results.records.push_back(link_record(fmt::format("h{}:{}", src, rail),
                                              fmt::format("h{}:{}", dst, rail),
                                              48 * share(src, dst, rail) * noise(random)));
      }
    }
  }
  return results;
}

double by_fours(int src, int dst) { return src / 4 == dst / 4 ? 1 : 0.8; }

Topology rail_topology_of(const std::string& text) {
  std::istringstream in(text);
  return read_rail_topology(in, "topology.conf");
}

Topology leaves_by_rail() {
  std::string text;
  for (int leaf = 0; leaf < 16; ++leaf)
    text += fmt::format("SwitchName=r{}l{} Nodes=h[{}-{}]\n", leaf / 4, leaf % 4, leaf % 4 * 4,
                        leaf % 4 * 4 + 3);
  return rail_topology_of(text);
}

class EachFabric : public ::testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Kinds, EachFabric,
                         ::testing::Range(0, static_cast<int>(names_of(FabricKind{}).size())));

TEST_P(EachFabric, IsDiagnosedExactly) {
  const Score score = score_fabrics(static_cast<FabricKind>(GetParam()), 1, 12);
  EXPECT_EQ(score.wrong + score.missed, 0) << score.mistakes;
}

TEST(Fabrics, CollisionsPassInPartUntilOneIsSlowAlone) {
  Results results = SyntheticFabric(1, FabricKind::collisions, {.across = 0.8}).measure();
  const Assessment first = assess(results);
  EXPECT_EQ(first.decisions.verdict, Verdict::pass);
  EXPECT_TRUE(shows<reason::HiddenByCollisions>(first));
  const auto slow_pairs = the_only<property::Collisions>(first);
  EXPECT_NEAR(slow_pairs.usual_share, 0.55, 0.05);
  ASSERT_GT(first.suspects.size(), 50);

  // One of them is as slow alone.
  for (const Suspect& suspect : first.suspects) {
    const bool is_broken = &suspect == &first.suspects[7];
    Record& again = results.records.emplace_back(
        link_record(suspect.pair.src.str(), suspect.pair.dst.str(), is_broken ? 22 : 38.4));
    again.purpose = Purpose::recheck;
    again.method.edit()->concurrent = 1;
  }
  const auto [src, dst] = first.suspects[7].pair;
  EXPECT_THAT(keys_of(assess(results)), ElementsAre(fmt::format("pair {},{} send slow", src, dst)));
  results.records[results.records.size() - first.suspects.size() + 7].time_us =
      results.records.back().time_us;
  EXPECT_EQ(assess(results).decisions.verdict, Verdict::pass);
}

TEST(Fabrics, APairStandsOutAmongCollisionsIfItIsDeeperOrInsideALeaf) {
  const Results results = rails_of([](int src, int dst, int rail) {
    if (rail == 1 && src == 0 && dst == 1) return 0.55;
    if (rail == 2 && src == 3 && dst == 9) return 0.1;
    const int draw = (src * 131 + dst * 71 + rail * 37) % 97;
    return by_fours(src, dst) * (src / 4 != dst / 4 && draw < 8 ? 0.5 + 0.02 * draw : 1);
  });
  EXPECT_THAT(keys_of(assess(results)),
              ElementsAre("pair h3:2,h9:2 send slow", "pair h0:1,h1:1 send slow"));
}

TEST(Fabrics, AnUplinkThatSparesSomePairsInCompanyIsNotBlamed) {
  Results results = rails_of([](int src, int dst, int /*rail*/) {
    return by_fours(src, dst) * (src / 4 == 2 && dst / 4 != 2 && (src + dst) % 4 != 0 ? 0.55 : 1);
  });
  for (Record& record : results.records) record.method.edit()->concurrent = 32;
  const Assessment assessment = assess(results);
  EXPECT_THAT(keys_of(assessment), IsEmpty());
  EXPECT_TRUE(shows<reason::HiddenByCollisions>(assessment));
  EXPECT_THAT(assessment.suspects, Not(IsEmpty()));
}

TEST(Fabrics, ASlightLossIsAWarningOrAFindingByTheTolerance) {
  const auto with_nic_at = [](double share) {
    return rails_of([=](int src, int dst, int rail) {
      return by_fours(src, dst) * (rail == 2 && (src == 5 || dst == 5) ? share : 1);
    });
  };
  const Assessment assessment = assess(with_nic_at(0.94));
  EXPECT_EQ(assessment.decisions.verdict, Verdict::pass);
  const auto losses = the_only<warning::SlightLosses>(assessment).losses;
  ASSERT_EQ(losses.size(), 1);
  EXPECT_EQ(losses[0].endpoint, "h5:2");
  EXPECT_NEAR(losses[0].share, 0.06, 0.01);
  EXPECT_THAT(keys_of(assess(with_nic_at(0.94), {.tolerance = 0.04})),
              ElementsAre("host h5:2 both slow"));

  const Assessment healthy = assess(with_nic_at(1), {.tolerance = 0.04});
  EXPECT_EQ(healthy.decisions.verdict, Verdict::pass);
  EXPECT_THAT(healthy.warnings, IsEmpty());
  EXPECT_LE(healthy.sensitivity.endpoint.value(), 0.06);
  const Assessment lenient = assess(with_nic_at(0.75), {.tolerance = 0.3});
  EXPECT_EQ(lenient.decisions.verdict, Verdict::pass);
  EXPECT_EQ(the_only<warning::SlightLosses>(lenient).losses.at(0).endpoint, "h5:2");
}

TEST(Fabrics, TheToleranceHoldsForAWholeRail) {
  const Results results =
      rails_of([](int /*src*/, int /*dst*/, int rail) { return rail == 1 ? 0.93 : 1; });
  EXPECT_EQ(assess(results).decisions.verdict, Verdict::pass);
  const Assessment strict = assess(results, {.tolerance = 0.04});
  EXPECT_THAT(keys_of(strict), ElementsAre(HasSubstr("group h0:1,")));
  EXPECT_TRUE(shows<pattern::SlowRail>(strict));
}

TEST(Fabrics, ALeafHasTheNameThatTheTopologyGivesIt) {
  const Results results = rails_of([](int src, int dst, int rail) {
    return rail == 3 && (src / 4 == 1 || dst / 4 == 1) ? 0.6 : 1;
  });
  const Assessment assessment = assess(results, {.topology = leaves_by_rail()});
  ASSERT_THAT(keys_of(assessment), ElementsAre("group h4:3,h5:3,h6:3,h7:3 both slow"));
  EXPECT_EQ(assessment.faults[0].switch_name, "r3l1");
  EXPECT_TRUE(assessment.faults[0].is_whole_switch);
  ASSERT_THAT(assessment.switches, ::testing::SizeIs(16));
  EXPECT_EQ(assessment.switch_names[5], "r1l1");
  EXPECT_THAT(assessment.switches[5], ElementsAre("h4:1", "h5:1", "h6:1", "h7:1"));
  EXPECT_EQ(keys_of(assess(results)), keys_of(assessment));
}

TEST(Fabrics, ASwitchThatServesAllRailsIsOneFinding) {
  const Results results = rails_of([](int src, int dst, int /*rail*/) {
    return by_fours(src, dst) * ((src / 4 == 2) != (dst / 4 == 2) ? 0.5 : 1);
  });
  const Assessment assessment =
      assess(results, {.topology = rail_topology_of(
                           "SwitchName=a Nodes=h[0-3]\nSwitchName=b Nodes=h[4-7]\nSwitchName=c "
                           "Nodes=h[8-11]\nSwitchName=d Nodes=h[12-15]")});
  ASSERT_THAT(assessment.faults, ::testing::SizeIs(1));
  EXPECT_EQ(assessment.faults[0].switch_name, "c");
  EXPECT_FALSE(assessment.faults[0].is_whole_switch);
  EXPECT_THAT(assessment.switches,
              AllOf(::testing::SizeIs(4), Contains(ElementsAre("h8", "h9", "h10", "h11"))));
}

TEST(Fabrics, ARailThatIsCabledOtherwiseOverrulesTheTopology) {
  const Results results = rails_of([](int src, int dst, int rail) {
    return rail == 2 ? (src % 4 == dst % 4 ? 1 : 0.8) : by_fours(src, dst);
  });
  const Assessment assessment = assess(results, {.topology = leaves_by_rail()});
  EXPECT_EQ(assessment.decisions.verdict, Verdict::pass);
  EXPECT_THAT(the_only<warning::RailsUnlikeTopology>(assessment).rails, ElementsAre("2"));
}

TEST(Fabrics, NicsOnSeveralLeavesOfOneRailStayApart) {
  const Results results = rails_of([](int src, int dst, int rail) {
    const auto own = [&](int host) { return rail == 0 && host % 4 == 0 ? 0.5 : 1; };
    return by_fours(src, dst) * own(src) * own(dst);
  });
  for (const Topology& topology : {Topology(), leaves_by_rail()})
    EXPECT_THAT(keys_of(assess(results, {.topology = topology})),
                AllOf(::testing::SizeIs(4), Each(HasSubstr("host"))));
}

TEST(Fabrics, TheSpineOfOneRailIsHeldAgainstTheOthers) {
  const auto with_spine_at = [](double share) {
    return assess(rails_of([=](int src, int dst, int rail) {
      return by_fours(src, dst) * (src / 8 == dst / 8 ? 1 : rail == 1 ? share : 0.75);
    }));
  };
  const Assessment healthy = with_spine_at(0.75);
  EXPECT_EQ(healthy.decisions.verdict, Verdict::pass);
  const auto tiers = the_only<property::SlowerAcrossSwitches>(healthy);
  EXPECT_NEAR(tiers.share, 0.8, 0.005);
  EXPECT_NEAR(tiers.share_between_pods.value(), 0.6, 0.005);
  EXPECT_THAT(keys_of(with_spine_at(0.4)),
              ElementsAre(ContainsRegex("^group (h[0-9]+:1.){8}both slow")));
}

TEST(Fabrics, ASlowHostAmongFewPairsIsNotIntermittent) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    SyntheticFabric fabric(seed, FabricKind::slow_nic,
                           {.hosts = 48, .rails = 1, .across = 0.6, .rounds = 12});
    EXPECT_THAT(keys_of(assess(fabric.measure())), ::testing::ElementsAreArray(fabric.truth()))
        << seed;
  }
}

TEST(Fabrics, TiersAreLearntWhereFewHostsHaveMetAnotherOfTheirLeaf) {
  const FabricShape shape{.hosts = 256, .across = 0.6, .rounds = 9, .own_leaves = true};
  for (unsigned seed = 1; seed <= 6; ++seed) {
    const Assessment assessment =
        assess(SyntheticFabric(seed, FabricKind::healthy, shape).measure());
    EXPECT_EQ(assessment.decisions.verdict, Verdict::pass) << seed;
    EXPECT_TRUE(the_only<property::SlowerAcrossSwitches>(assessment).is_oversubscribed) << seed;
  }
}

TEST(Fabrics, AFewSoundHostsAmongManySlowOnesDoNotPassForLeaves) {
  for (const int one_in : {4, 8, 16}) {
    SyntheticFabric fabric(1, FabricKind::healthy, {.hosts = 512, .rails = 1, .rounds = 9});
    Results results = fabric.measure();
    const auto is_sound = [&](Label end) { return std::stoi(end.str().substr(1)) % one_in == 0; };
    for (Record& record : results.records) {
      if (!is_sound(record.src) || !is_sound(record.dst)) record.time_us.value() *= 2.5;
    }
    EXPECT_NE(assess(results).decisions.verdict, Verdict::pass) << one_in;
  }
}

TEST(Fabrics, ASlowNicOfNoKnownPodIsFoundThoughLatencyConfirmsTheLeaves) {
  const FabricShape shape{.hosts = 256,
                          .rails = 1,
                          .pods = 2,
                          .across = 0.7,
                          .across_pods = 0.6,
                          .rounds = 15,
                          .latency = true};
  const Results healthy = SyntheticFabric(1, FabricKind::healthy, shape).measure();
  for (int host = 0; host < shape.hosts; host += 16) {
    const std::string nic = fmt::format("h{}:0", host);
    Results results = healthy;
    slow_down(results, 0.8,
              [&](const Record& record) { return record.src == nic || record.dst == nic; });
    EXPECT_EQ(assess(results).decisions.verdict, Verdict::fail) << nic;
  }
}

TEST(Fabrics, ManyFindingsAreSummedUp) {
  const Assessment assessment = assess(rails_of([](int src, int dst, int rail) {
    return src < 7 && rail == src % 4 ? 0.5 : by_fours(src, dst);
  }));
  const CommonCause& cause = assessment.common_cause.value();
  EXPECT_EQ(cause.kind, CommonCause::Kind::hosts);
  EXPECT_EQ(cause.count, 7);
  EXPECT_THAT(cause.shares, Each(::testing::DoubleNear(0.55, 0.1)));
  EXPECT_THAT(assessment.faults_by_host,
              AllOf(::testing::SizeIs(7), Contains(::testing::Pair("h6", 1))));
}

TEST(RailTopology, ListingsCountOffTheRails) {
  const std::string text =
      "SwitchName=a Nodes=h[0-1]\nSwitchName=b Nodes=h0\nSwitchName=b Nodes=h0,h2:3";
  EXPECT_EQ(
      rail_topology_of(text),
      (Topology{
          {"h0", "a"}, {"h0:0", "a"}, {"h0:1", "b"}, {"h1", "a"}, {"h2", "b"}, {"h2:3", "b"}}));
  std::istringstream in(text);
  EXPECT_EQ(read_topology(in, "t"), (Topology{{"h0", "a"}, {"h1", "a"}, {"h2:3", "b"}}));
}

}  // namespace
}  // namespace commgauge::testing
