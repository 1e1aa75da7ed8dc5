// A few rounds of a fabric whose busy uplinks carry half of the rate, and hide a slow port.
#include "support/fabrics.hpp"
#include "support/facts.hpp"
#include "support/matchers.hpp"
#include "support/planting.hpp"

namespace commgauge::testing {
namespace {

constexpr unsigned seeds = 12;

FabricShape sampled_shape(unsigned seed) {
  return {.hosts = 128,
          .rails = 2,
          .across = 0.5,
          .rounds = 8,
          .noise = 0.005 * (1 + seed % 5),
          .limits = true,
          .topology = seed % 3 == 0,
          .says_concurrent = true};
}

TEST(Sample, ALightLoadShowsACappedPort) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    SyntheticFabric fabric(seed, FabricKind::slow_nic, sampled_shape(seed));
    Results results = fabric.measure();
    EXPECT_THAT(keys_of(fabric.lighten(results)), ElementsAreArray(fabric.truth())) << seed;
  }
}

TEST(Sample, AThirdOfThePortsCappedSetNoStandard) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    SyntheticFabric fabric(seed, FabricKind::healthy, sampled_shape(seed));
    std::vector<std::string> nics(64);
    for (std::string& nic : nics) nic = fabric.slow_a_nic(0, 0.65);
    Results results = fabric.measure();
    const Assessment assessment = fabric.lighten(results);
    EXPECT_GE(std::ranges::count_if(
                  nics, [&](const std::string& nic) { return finds_endpoint(assessment, nic); }),
              60)
        << seed;
  }
}

TEST(Sample, TheClaimAllowsForFasterPairsThatFormNoLeaf) {
  FabricShape shape = sampled_shape(0);
  shape.per_leaf = 1;
  shape.topology = false;
  SyntheticFabric fabric(0, FabricKind::healthy, shape);
  Results results = fabric.measure();
  const double plain = fabric.lighten(results).sensitivity.endpoint.value();
  for (std::size_t i = 0; i < 40; ++i) results.records.at(7 * i).time_us = mebibyte / 60e3;
  EXPECT_GT(assess(results).sensitivity.endpoint.value(), plain + 0.1);
}

TEST(Sample, TheLineRateIsJudgedUnderALightLoad) {
  FabricShape shape = sampled_shape(1);
  shape.per_leaf = 1;
  SyntheticFabric fabric(1, FabricKind::healthy, shape);
  Results results = fabric.measure();
  fabric.lighten(results);
  EXPECT_EQ(assess(results, {.expected_GBps = 50}).decisions.verdict, Verdict::pass);
  EXPECT_EQ(assess(results, {.expected_GBps = 100}).decisions.verdict, Verdict::fail);
}

TEST(Sample, CollisionsUnderALightLoadBlameNobody) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    SyntheticFabric fabric(seed, FabricKind::healthy, sampled_shape(seed));
    Results results = fabric.measure();
    const Assessment assessment = fabric.lighten(results);
    EXPECT_EQ(assessment.decisions.verdict, Verdict::pass) << seed;
    EXPECT_LT(assessment.sensitivity.endpoint.value(), 0.25) << seed;
  }
}

// Without a light load, or on tiers that it does not speed up, the claim must own what is hidden.
TEST(Sample, APortThatIsCappedByTheClaimIsFound) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    FabricShape shape = sampled_shape(seed);
    shape.is_static = seed % 4 == 1;
    SyntheticFabric fabric(seed, FabricKind::healthy, shape);
    const auto run = [&] {
      Results results = fabric.measure();
      return seed % 2 == 0 ? assess(results, fabric.options()) : fabric.lighten(results);
    };
    const Assessment healthy = run();
    EXPECT_THAT(healthy.faults, IsEmpty()) << seed;
    const bool is_blind = seed % 2 == 0 || shape.is_static;
    EXPECT_EQ(shows<reason::HiddenByUplinks>(healthy), is_blind) << seed;
    const std::string nic = fabric.slow_a_nic(0, 1 - healthy.sensitivity.endpoint.value());
    EXPECT_TRUE(finds_endpoint(run(), nic)) << seed;
  }
}

TEST(Sample, APortThatFellShortAndNeverRanAloneRulesOutAPass) {
  SyntheticFabric fabric(1, FabricKind::healthy, sampled_shape(1));
  Results results = fabric.measure();
  fabric.lighten(results);
  std::erase_if(results.records, [&, left = 128 * 2](const Record& record) mutable {
    return record.phase && left-- <= 0;
  });
  const Assessment assessment = assess(results);
  EXPECT_EQ(assessment.decisions.verdict, Verdict::unknown);
  the_gap<reason::SlowUnderLightLoad>(assessment);
  EXPECT_THAT(assessment.suspects, Contains(Field(&Suspect::phase, CheckPhase::light)));
}

}  // namespace
}  // namespace commgauge::testing
