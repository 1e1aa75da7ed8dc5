// The parts of the model, each by itself.
#include "analysis/diagnose/model/model.hpp"
#include "analysis/diagnose/faults/culprits.hpp"
#include "analysis/matrix/grouping.hpp"
#include "support/matchers.hpp"
#include "support/synthetic.hpp"

namespace commgauge::testing {
namespace {

// So many speeds around each of these shares of the standard.
Speeds speeds_at(const std::vector<std::pair<double, int>>& levels, double noise, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> jitter(0, noise);
  Speeds speeds;
  for (const auto& [share, count] : levels) {
    for (int i = 0; i < count; ++i)
      speeds.push_back(static_cast<float>(std::log(share) + jitter(random)));
  }
  return speeds;
}

TEST(SpeedLevels, TheTopLevelIsFoundHoweverFewReachIt) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Speeds speeds = speeds_at({{3, 1}, {1, 40}, {0.5, 600}, {0.33, 200}}, 0.02, seed);
    const SpeedLevel top = top_level(speeds, 3, rough_noise(speeds));
    EXPECT_NEAR(top.speed, 0, 0.015) << seed;
    EXPECT_NEAR(top.noise, 0.02, 0.01) << seed;
  }
}

TEST(SpeedLevels, TheTailOfWideNoiseIsNoLevel) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Speeds speeds = speeds_at({{1, 200}}, 0.15, seed);
    EXPECT_NEAR(top_level(speeds, 3, rough_noise(speeds)).speed, 0, 0.06) << seed;
  }
}

TEST(SpeedLevels, OneGoodReadingSetsTheCeiling) {
  EXPECT_NEAR(ceiling_of(speeds_at({{1, 1}, {0.5, 50}}, 0.01, 1), 0.01).speed, 0, 0.03);
}

TEST(SpeedDensity, ACapIsTellingOnlyWhereHealthyFlowsSeldomLie) {
  SpeedDensity healthy(0.01);
  for (const float speed : speeds_at({{1, 600}, {0.5, 400}}, 0.01, 1)) healthy.add(speed);
  healthy.settle();
  const auto odds = [&](double share) {
    return healthy.under_cap(std::log(share), std::log(share)) / healthy.at(std::log(share));
  };
  EXPECT_NEAR(healthy.share_above(std::log(0.7)), 0.6, 0.01);
  EXPECT_GT(odds(0.7), 1000);
  EXPECT_LT(odds(0.5), 4);
}

std::vector<Tie> ties_among(std::uint32_t members, std::uint32_t groups, double fast_between,
                            unsigned seed) {
  std::mt19937 random(seed);
  std::vector<Tie> ties;
  for (std::uint32_t a = 0; a < members; ++a) {
    for (std::uint32_t b = 0; b < members; ++b) {
      if (a != b)
        ties.push_back(
            {a, b, a % groups == b % groups || std::bernoulli_distribution(fast_between)(random)});
    }
  }
  return ties;
}

TEST(Grouping, LeavesShowWhereFlowsNeverCollide) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    const std::vector<std::uint32_t> groups =
        learn_groups(64, ties_among(64, 4, 0.06 * seed, seed));
    ASSERT_EQ(groups.size(), 64) << seed;
    EXPECT_EQ(std::set(groups.begin(), groups.end()).size(), 4) << seed;
    for (std::size_t i = 4; i < 64; ++i) ASSERT_EQ(groups[i], groups[i % 4]) << seed;
  }
}

TEST(Grouping, ChanceFormsNoGroups) {
  for (unsigned seed = 0; seed < 10; ++seed)
    EXPECT_THAT(learn_groups(32, ties_among(32, 32, 0.5 + 0.05 * seed, seed)), IsEmpty()) << seed;
}

// Sixteen hosts, whose matrix lives as long as this.
struct Fixture {
  explicit Fixture(const std::function<double(int, int)>& GBps)
      : results(matrix_of(16, GBps)), matrices(link_matrices(results)) {}

  Results results;
  std::vector<LinkMatrix> matrices;
  DiagnoseOptions options;
  Assessment whole;
  MatrixDiagnosis diagnosis{matrices.at(0), options, whole};
};

TEST(Capacities, ANicIsAsGoodAsItsBestFlows) {
  // h1 is capped at 70%. Most flows of h2 collide, and so do some of all others.
  Fixture fixture([](int s, int d) {
    const bool collides = s == 2 ? d > 3 : (7 * s + d) % 3 == 0;
    return std::min(s == 1 ? 7 : 10, collides ? 5 : 10);
  });
  const Flows flows = flows_of(fixture.matrices[0], Metric::bandwidth, false, std::nullopt);
  const FabricModel model(fixture.diagnosis, flows, nullptr);
  for (Node node = 0; node < 16; ++node) EXPECT_EQ(model.nics[node].is_fault, node == 1) << node;
  EXPECT_NEAR(std::exp(-model.nics[1].sides[0].loss), 0.7, 0.01);
  EXPECT_FALSE(model.nics[1].sides[1].is_slow);
}

TEST(Culprits, BadPairsGetTheSmallestPlaceThatHoldsThem) {
  using Place = Culprit::Place;
  const auto places = [](const std::function<bool(std::uint32_t, std::uint32_t)>& is_bad) {
    const Fixture fixture([](int, int) { return 10; });
    Observations observations;
    for (const Link& link : fixture.matrices[0].links)
      observations.push_back({&link, is_bad(link.src, link.dst)});
    std::vector<std::pair<Place, std::size_t>> found;
    for (const Culprit& one : find_culprits(fixture.diagnosis, observations, true))
      found.emplace_back(one.place, one.endpoints.size());
    return found;
  };
  using ::testing::Pair;
  EXPECT_THAT(places([](auto s, auto d) { return s + d == 1; }), ElementsAre(Pair(Place::pair, 2)));
  EXPECT_THAT(places([](auto s, auto) { return s == 3; }), ElementsAre(Pair(Place::endpoint, 1)));
  EXPECT_THAT(places([](auto s, auto d) { return (s < 4) != (d < 4) && (s + d) % 2 == 0; }),
              ElementsAre(Pair(Place::uplinks, 4)));
  EXPECT_THAT(places([](auto s, auto d) { return s / 4 != d / 4 && d % 4 == 1; }),
              ElementsAre(Pair(Place::many_paths, 16)));
  EXPECT_THAT(places([](auto, auto) { return true; }), ElementsAre(Pair(Place::every_pair, 16)));
}

}  // namespace
}  // namespace commgauge::testing
