// From what the ranks of a soak report to its verdict.
#include <gmock/gmock.h>

#include <sstream>

#include "analysis/diagnose/assess.hpp"
#include "analysis/history/recent_runs.hpp"
#include "formats/run_shelf.hpp"
#include "support/facts.hpp"
#include "support/soaked.hpp"

namespace commgauge::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

const Flapping no_fault;

const std::vector<SoakSeries>& series_of(const Results& results) {
  return results.provenance[0].soaks.at(0).series;
}

TEST(SoakTimeline, NamesTheHostThatDipsAndWhenAndHowLong) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    const int hosts = std::array{4, 5, 8, 16}.at(seed % 4);
    const int host = static_cast<int>(seed) % hosts;
    const Flapping fault{{host}, static_cast<Direction>(seed % 3), 0.1, 0.3 * seed};
    const Assessment found = assess(SoakedCluster(hosts, seed).soak(30, fault));
    ASSERT_EQ(found.faults.size(), 1) << seed;
    EXPECT_THAT(found.decisions.excluded, ElementsAre(host_name(host))) << seed;
    EXPECT_EQ(found.faults[0].action, Action::drain) << seed;
    EXPECT_EQ(found.faults[0].direction, fault.direction) << seed;
    const SoakSeries series = the_only<cause::SoakEvents>(found).series;
    EXPECT_EQ(series.count, 3) << seed;
    EXPECT_NEAR(series.first_s, fault.first_s, 0.35) << seed;
    EXPECT_NEAR(series.total_s, 3, 0.9) << seed;
  }
}

TEST(SoakTimeline, OnlyALaterSoakThatIsLongEnoughLiftsItsFinding) {
  const auto excluded_after = [](double soak_s) {
    Results nights = SoakedCluster(8, 1).soak(60, Flapping{{3}});
    nights.provenance[0].started = "2026-03-01T02:00:00Z";
    Results tonight = SoakedCluster(8, 2).soak(soak_s, Flapping{});
    tonight.provenance[0].started = "2026-03-02T02:00:00Z";
    if (soak_s == 0) tonight.provenance[0].soaks.clear();
    append(nights, std::move(tonight));
    return recent_runs(shelve(std::move(nights)), {}).assessment.decisions.excluded;
  };
  EXPECT_THAT(excluded_after(0), ElementsAre(host_name(3)));
  EXPECT_THAT(excluded_after(10), ElementsAre(host_name(3)));
  EXPECT_THAT(excluded_after(60), IsEmpty());
}

TEST(SoakTimeline, AStallBlamesNoPartner) {
  for (unsigned seed = 0; seed < 16; ++seed) {
    const Flapping fault{{3}, Direction::both, 0, 0.4 * seed, 1, 9 + 0.1 * seed};
    const Assessment found = assess(SoakedCluster(8, seed).soak(60, fault));
    EXPECT_THAT(found.decisions.excluded, ElementsAre(host_name(3))) << seed;
  }
}

TEST(SoakTimeline, NoiseCollisionsAndAHostThatIsAlwaysSlowAreNoEvents) {
  const Flapping always{{2}, Direction::both, 0.3, 0, 1, 1};
  for (unsigned seed = 0; seed < 8; ++seed) {
    const Results results = SoakedCluster(12, seed, 0.03 * (seed + 1), true).soak(30, always);
    EXPECT_THAT(series_of(results), IsEmpty()) << seed;
    EXPECT_EQ(assess(results).decisions.verdict, Verdict::pass) << seed;
  }
}

TEST(SoakTimeline, SeesWhatItClaimsTo) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    const double noise = 0.01 * (seed + 1);
    const Soak claim = SoakedCluster(8, seed, noise).soak(30, no_fault).provenance[0].soaks[0];
    const Flapping fault{
        {1}, Direction::both, 0.85 * claim.visible_share, 0.41 * seed, claim.visible_s};
    EXPECT_THAT(series_of(SoakedCluster(8, seed, noise).soak(30, fault)), ::testing::Not(IsEmpty()))
        << seed;
  }
}

TEST(SoakTimeline, AFaultOfTheSwitchesBlamesNoHost) {
  const auto uplink = [](int src, int dst, double time_s) {
    return (src < 4) == (dst < 4) ? 1 : Flapping{{src}}(src, dst, time_s);
  };
  for (const ShareAt& fault : {ShareAt(uplink), ShareAt(Flapping{{0, 1, 2, 3}}),
                               ShareAt(Flapping{{0, 1, 2, 3, 4, 5, 6, 7}, Direction::both, 0})}) {
    for (unsigned seed = 0; seed < 6; ++seed) {
      const Assessment found = assess(SoakedCluster(8, seed).soak(40, fault));
      EXPECT_THAT(keys_of(found), ElementsAre(::testing::StartsWith("group"))) << seed;
      EXPECT_THAT(found.decisions.excluded, IsEmpty()) << seed;
    }
  }
}

TEST(SoakTimeline, TwoHostsAreDrainedOnlyIfTheyFailAtDifferentTimes) {
  const Assessment together = assess(SoakedCluster(12, 1).soak(40, Flapping{{2, 7}}));
  EXPECT_EQ(facts_in<alternative::SwitchSharedWith>(together).size(), 2);
  EXPECT_THAT(together.decisions.excluded, IsEmpty());
  const auto apart = [](int src, int dst, double time_s) {
    return Flapping{{2}}(src, dst, time_s) *
           Flapping{.hosts = {7}, .first_s = 1, .period_s = 7}(src, dst, time_s);
  };
  EXPECT_THAT(assess(SoakedCluster(12, 1).soak(40, apart)).decisions.excluded,
              ElementsAre(host_name(2), host_name(7)));
}

TEST(SoakTimeline, ABadPathIsAPairAndTwoHostsCannotBeToldApart) {
  const auto path = [](int src, int dst, double time_s) {
    return src + dst == 1 && std::fmod(time_s, 5) < 1.2 ? 0 : 1;
  };
  for (const int hosts : {2, 4}) {
    const Assessment found = assess(SoakedCluster(hosts, 1).soak(20, path));
    ASSERT_EQ(found.faults.size(), 1);
    EXPECT_EQ(found.faults[0].kind, FindingKind::pair);
    EXPECT_THAT(found.decisions.excluded, IsEmpty());
  }
}

TEST(SoakTimeline, OneDipDrainsNobodyAndInALongSoakIsAWarning) {
  const Flapping once{.hosts = {5}, .share = 0.15, .period_s = 1e9};
  const Assessment brief = assess(SoakedCluster(8, 1).soak(20, once));
  EXPECT_EQ(brief.faults.at(0).action, Action::confirm_first);
  const Assessment lengthy = assess(SoakedCluster(8, 1).soak(200, once));
  EXPECT_EQ(lengthy.decisions.verdict, Verdict::pass);
  EXPECT_THAT(the_only<warning::RareSoakEvents>(lengthy).hosts, ElementsAre(host_name(5)));
}

TEST(SoakTimeline, TwoBlipsThatShareAnEndBlameNobody) {
  Results results = SoakedCluster(8, 1).soak(30, Flapping{});
  for (const int partner : {0, 1}) {
    const Names ends{host_name(partner), host_name(4)};
    results.provenance[0].soaks[0].series.push_back({.place = SoakPlace::pair,
                                                     .ends = ends,
                                                     .endpoints = ends,
                                                     .count = 1,
                                                     .total_s = 0.37,
                                                     .lost_s = 0.35,
                                                     .longest_s = 0.37});
  }
  const Assessment found = assess(results);
  EXPECT_EQ(found.decisions.verdict, Verdict::pass);
  EXPECT_THAT(the_only<warning::RareSoakEvents>(found).hosts, ElementsAre(host_name(4)));
}

TEST(SoakTimeline, ARankThatIsStoppedIsNoBadCable) {
  const Assessment found =
      assess(SoakedCluster(8, 1).soak(30, Flapping{{5}, Direction::both, 0}, 5));
  EXPECT_TRUE(the_only<cause::SoakEvents>(found).are_of_processor());
  EXPECT_THAT(found.faults[0].hosts, ElementsAre(host_name(5)));
  EXPECT_NE(found.faults[0].action, Action::drain);
}

TEST(SoakTimeline, ALongDipIsOneEvent) {
  const Flapping fault{{1}, Direction::send, 0.2, 20, 70, 1e9};
  const Assessment found = assess(SoakedCluster(4, 1).soak(100, fault));
  const SoakSeries series = the_only<cause::SoakEvents>(found).series;
  EXPECT_EQ(series.count, 1);
  EXPECT_NEAR(series.longest_s, 70, 1);
}

TEST(SoakTimeline, ADayOfFlapsKeepsItsCountsInASmallFile) {
  Timeline timeline({{"a", "a", "a"}, {"b", "b", "b"}, {"c", "c", "c"}}, 0.15);
  for (int flap = 0; flap < 8640; ++flap) {
    const double start_s = 10.0 * flap;
    timeline.add_counters("a", start_s, start_s + 1, {{"eth0 carrier_changes", "2"}});
    timeline.add(std::array{Dip{0, 1, start_s, start_s + 0.5, 0.1, 5},
                            Dip{0, 2, start_s + 0.5, start_s + 1, 0.1, 5}});
  }
  Results results{{{.state = RunState::complete}}};
  results.provenance[0].soaks = {{.series = std::move(timeline).finish()}};
  const SoakSeries& series = series_of(results).at(0);
  EXPECT_EQ(series.count, 8640);
  EXPECT_EQ(series.events.front().start_s, 0);
  EXPECT_EQ(series.events.back().start_s, 86390);
  EXPECT_THAT(series.events.back().counters,
              ElementsAre(SoakCounters{"a", {{"eth0 carrier_changes", "2"}}}));
  std::stringstream file;
  write_json(file, results);
  EXPECT_LT(file.str().size(), 20'000);
  EXPECT_EQ(read_result_file(file, "day.json").provenance, results.provenance);
}

TEST(SoakTimeline, OneStallIsOfTheEndWhoseLinkWentDown) {
  Results results = SoakedCluster(8, 1).soak(8, Flapping{{6}, Direction::both, 0});
  EXPECT_THAT(assess(results).decisions.excluded, IsEmpty());
  results.provenance[0].soaks[0].series.at(0).events.at(0).counters = {
      {host_name(6), {{"mlx5_0:1 link_downed", "1"}}}};
  EXPECT_THAT(assess(results).decisions.excluded, ElementsAre(host_name(6)));
}

}  // namespace
}  // namespace commgauge::testing
