#include "analysis/history/recent_runs.hpp"

#include "support/matchers.hpp"
#include "support/nights.hpp"

namespace commgauge::testing {
namespace {

// Twelve runs, in the `bad` of which h2 is slow. h5 takes part only before the run `leaves`.
Results twelve_runs(double hours_apart, const std::set<int>& bad, int leaves = 12) {
  std::mt19937 random(18);
  Results all;
  for (int night = 0; night < 12; ++night) {
    Results one = night_of_links(night < leaves ? 6 : 5, random, [&](int src, int) {
      return src == 2 && bad.contains(night) ? 4 : 1;
    });
    one.provenance[0].source.path = night_name(static_cast<std::size_t>(night));
    if (hours_apart > 0)
      one.provenance[0].started = format_date(1.7e9 + 3600 * hours_apart * night);
    append(all, std::move(one));
  }
  return all;
}

std::vector<std::string> excluded_lately(const Results& runs) {
  return diagnose(recent_runs(runs, {}).results).excluded_hosts;
}

TEST(RecentRuns, ADiagnosisForgetsOnlyWhatLaterRunsHaveOvertaken) {
  for (const double hours : {24, 0}) {
    EXPECT_THAT(excluded_lately(twelve_runs(hours, {2})), IsEmpty());
    EXPECT_THAT(excluded_lately(twelve_runs(hours, {2, 11})), ElementsAre("h2"));
  }
  EXPECT_THAT(excluded_lately(twelve_runs(0.1, {2})), ElementsAre("h2"));
  EXPECT_THAT(excluded_lately(twelve_runs(0, {1, 4})), ElementsAre("h2"));
}

TEST(RecentRuns, NeitherAHostThatLeftNorAFileWithoutATimeKeepsAnOldFault) {
  EXPECT_THAT(excluded_lately(twelve_runs(24, {2}, 3)), IsEmpty());
  Results runs = twelve_runs(24, {1, 4});
  std::mt19937 random(1);
  append(runs, night_of_links(6, random, [](int, int) { return 1; }));
  EXPECT_THAT(excluded_lately(runs), IsEmpty());
}

TEST(RecentRuns, ADamagedFileCountsUntilItIsOvertaken) {
  for (const int night : {3, 11}) {
    Results runs = twelve_runs(24, {});
    runs.unread.push_back({.subject = "cut.json", .started = format_date(1.7e9 + 86400 * night)});
    EXPECT_EQ(diagnose(recent_runs(runs, {}).results).verdict,
              night == 3 ? Verdict::pass : Verdict::unknown);
  }
}

}  // namespace
}  // namespace commgauge::testing
