#include "analysis/history/course.hpp"
#include "analysis/history/recent_runs.hpp"
#include "support/matchers.hpp"
#include "support/nights.hpp"

namespace commgauge::testing {
namespace {

class Nights : public ::testing::Test {
 protected:
  History sweeps(const std::function<double(std::size_t)>& ratio, std::size_t nights = 30) {
    return history_of_sweeps(nights, {.launch_noise = 0.01}, random, ratio);
  }
  History links(const std::function<double(std::size_t, int, int)>& slowness,
                std::size_t nights = 30) {
    return history_of_nights(nights, [&](std::size_t night) {
      return night_of_links(8, random, [&](int src, int dst) { return slowness(night, src, dst); });
    });
  }

  // Such as "12 step bandwidth from h2".
  static std::vector<std::string> told(const std::vector<Event>& events) {
    std::vector<std::string> texts;
    for (const Event& event : events)
      texts.push_back(fmt::format("{} {} {}", event.run, name_of(event.kind), event.subject));
    return texts;
  }

  std::mt19937 random{18};
};

TEST_F(Nights, AStepIsNamedWithItsRunSizesAndWhatElseChanged) {
  const History history = history_of_nights(30, [&](std::size_t night) {
    Results results =
        launches_of({.launches = 1, .launch_noise = 0.01, .ratio = night < 12 ? 1 : 1.2}, random);
    results.provenance[0].libraries = {{"nccl", night < 12 ? "2.21" : "2.22"},
                                       {"mpi", night < 20 ? "4" : "5"}};
    results.provenance[0].hosts = {host_name(static_cast<int>(night))};
    return results;
  });
  ASSERT_THAT(told(history.changes), ElementsAre("12 step allreduce, 8 B to 4 KiB"));
  EXPECT_NEAR(history.changes[0].time_ratio.value(), 1.2, 0.02);
  ASSERT_EQ(history.changes[0].differences.size(), 1U);
  EXPECT_EQ(history.changes[0].differences[0].candidate, "2.22");
  EXPECT_EQ(history.verdict, Trend::slower);
}

TEST_F(Nights, ADriftASpellAndOneBadNightAreToldApart) {
  const History drift =
      sweeps([](std::size_t night) { return 1 + 0.007 * static_cast<double>(night); });
  EXPECT_THAT(told(drift.changes), ElementsAre(HasSubstr("drift allreduce, 8 B to 4 KiB")));
  EXPECT_EQ(drift.verdict, Trend::slower);

  const History spell =
      sweeps([](std::size_t night) { return night >= 10 && night < 15 ? 1.3 : 1; });
  ASSERT_THAT(told(spell.changes), ElementsAre(HasSubstr("10 step"), HasSubstr("15 recovery")));
  EXPECT_EQ(spell.changes[0].recovered, 15U);
  EXPECT_EQ(spell.verdict, Trend::same);

  const History blip = sweeps([](std::size_t night) { return night == 10 ? 1.3 : 1; });
  EXPECT_THAT(blip.changes, IsEmpty());
  EXPECT_THAT(told(blip.outliers), ElementsAre("10 outlier allreduce, 8 B to 4 KiB"));
  EXPECT_EQ(blip.verdict, Trend::same);
}

TEST_F(Nights, OnlyLatestRunsThatAreWorseMakeItSlower) {
  const auto verdict_with = [&](std::size_t from, std::size_t to, double ratio) {
    return sweeps([=](std::size_t night) { return night >= from && night < to ? ratio : 1; })
        .verdict;
  };
  EXPECT_EQ(verdict_with(29, 30, 1.3), Trend::inconclusive);
  EXPECT_EQ(verdict_with(28, 30, 1.3), Trend::slower);
  EXPECT_EQ(verdict_with(10, 30, 0.8), Trend::faster);
  EXPECT_EQ(verdict_with(10, 13, 0.8), Trend::same);
  EXPECT_EQ(verdict_with(5, 20, 0.8), Trend::slower);
  EXPECT_EQ(verdict_with(10, 30, 1.03), Trend::same);
  EXPECT_EQ(sweeps([](std::size_t night) { return night < 10   ? 1
                                                  : night < 20 ? 2
                                                               : 1.3; }).verdict,
            Trend::slower);
  EXPECT_EQ(sweeps([](std::size_t) { return 1.0; }, 3).verdict, Trend::inconclusive);
}

TEST_F(Nights, TheCourseKeepsItsErrorRates) {
  std::normal_distribution<double> noise(0, 0.02);
  int alarms = 0;
  int exact = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<double> figures(40);
    for (double& figure : figures) figure = noise(random);
    alarms += course_of(figures, 0.05, 0.01).moves.empty() ? 0 : 1;
    const std::size_t first = 3 + random() % 34;
    for (double& figure : std::span(figures).subspan(first)) figure += std::log(1.1);
    const std::vector<Move> moves = course_of(figures, 0.05, 0.01).moves;
    exact += moves.size() == 1 && moves[0].at == first && !moves[0].is_drift() ? 1 : 0;
  }
  EXPECT_LE(alarms, 6);
  EXPECT_GE(exact, 279);
}

TEST_F(Nights, ADriftFarAboveTheNoiseIsOneDrift) {
  for (const double noise : {0.0, 0.002, 0.005, 0.01}) {
    for (const std::size_t nights : {15U, 30U, 200U}) {
      std::normal_distribution<double> normal;
      std::vector<double> figures;
      for (std::size_t i = 0; i < nights; ++i)
        figures.push_back(0.3 * static_cast<double>(i) / static_cast<double>(nights) +
                          noise * normal(random));
      const std::vector<Move> moves = course_of(figures, 0.05, 0.001).moves;
      ASSERT_EQ(moves.size(), 1U) << noise << ' ' << nights;
      EXPECT_TRUE(moves[0].is_drift());
      EXPECT_NEAR(moves[0].size, 0.28, 0.05);
    }
  }
}

TEST_F(Nights, AnyFiguresGiveMovesInOrder) {
  for (int trial = 0; trial < 1500; ++trial) {
    std::vector<double> figures(least_runs + random() % 30);
    const auto levels = 1 + random() % 4;
    double level = 0;
    for (double& figure : figures)
      figure = level = random() % 3 == 0 ? static_cast<double>(random() % levels) : level;
    std::size_t last = 0;
    for (const Move& move : course_of(figures, 0.05, 0.01).moves) {
      ASSERT_TRUE(move.from < move.at && last <= move.at && move.at <= move.until &&
                  move.until < move.to && move.to <= figures.size());
      ASSERT_TRUE(std::isfinite(move.size));
      last = move.at;
    }
  }
}

TEST_F(Nights, HostsThatFailComeBackOrSinkAreListed) {
  const History history = links([](std::size_t night, int src, int dst) {
    if (src == 1 && night >= 25) return 2.0;
    if (dst == 3 && night % 7 == 2) return 2.0;
    return src == 5 ? 1 + 0.0015 * static_cast<double>(night) : 1;
  });
  std::vector<std::string> listed;
  for (const HostHistory& host : std::span(history.hosts).first(4))
    listed.push_back(fmt::format("{} {} {}", host.host, name_of(host.state), host.runs_blamed));
  EXPECT_THAT(listed, ElementsAre("h1 at fault 5", "h3 recurring 4", "h5 sinking 0", "h0 fine 0"));
  EXPECT_THAT(told(history.changes), ElementsAre("25 step bandwidth from h1"));
  EXPECT_THAT(told(history.outliers),
              AllOf(::testing::SizeIs(4), Contains("9 outlier bandwidth to h3")));
}

TEST_F(Nights, AHostThatWasDrainedNoLongerCountsButOneThatPrologsSeldomReachDoes) {
  const History drained = links([](std::size_t night, int src, int dst) {
    return src != 1 && dst != 1 ? 1 : night >= 26 ? 0 : night >= 20 ? 2.0 : 1;
  });
  EXPECT_THAT(told(drained.changes), ElementsAre("20 step bandwidth with h1"));
  EXPECT_EQ(drained.verdict, Trend::same);
  const History prologs = links([](std::size_t night, int src, int dst) {
    const auto is_out = [&](int host) { return (static_cast<std::size_t>(host) + night) % 3 == 0; };
    return is_out(src) || is_out(dst) ? 0 : src == 1 && night >= 21 ? 2.0 : 1;
  });
  EXPECT_THAT(told(prologs.changes), ElementsAre("21 step bandwidth from h1"));
  EXPECT_EQ(prologs.verdict, Trend::slower);
}

TEST_F(Nights, ARailIsOneChange) {
  std::normal_distribution<double> noise(1, 0.01);
  const History history = history_of_nights(12, [&](std::size_t night) {
    Results results;
    for (int i = 0; i < 4 * 36; ++i) {
      const int rail = i / 36;
      if (i / 6 % 6 == i % 6) continue;
      results.records.push_back(link_record(fmt::format("h{}:{}", i / 6 % 6, rail),
                                            fmt::format("h{}:{}", i % 6, rail),
                                            (rail == 2 && night >= 7 ? 20 : 24) * noise(random)));
    }
    return results;
  });
  EXPECT_THAT(told(history.changes), ElementsAre("7 step bandwidth of rail 2"));
}

TEST_F(Nights, AnOperationThatStartsToFailIsAChange) {
  const History history = history_of_nights(12, [&](std::size_t night) {
    Results results = launches_of({.launches = 1}, random);
    if (night >= 10)
      results.records.back() = {.op = Operation::allreduce, .status = Status::corrupt, .ranks = 16};
    return results;
  });
  EXPECT_THAT(told(history.changes), ElementsAre("10 fault allreduce on 16 ranks: corrupt"));
  EXPECT_EQ(history.verdict, Trend::slower);
}

TEST_F(Nights, ADiagnosisForgetsOnlyWhatLaterRunsHaveOvertaken) {
  const auto excluded = [&](double hours_apart, const std::set<int>& bad) {
    Results all;
    for (int night = 0; night < 12; ++night) {
      Results one = night_of_links(
          6, random, [&](int src, int) { return src == 2 && bad.contains(night) ? 4 : 1; });
      one.provenance[0].source.path = night_name(static_cast<std::size_t>(night));
      if (hours_apart > 0)
        one.provenance[0].started = format_date(1.7e9 + 3600 * hours_apart * night);
      append(all, std::move(one));
    }
    return diagnose(recent_runs(all, {})).excluded_hosts;
  };
  for (const double hours : {24, 0}) {
    EXPECT_THAT(excluded(hours, {2}), IsEmpty());
    EXPECT_THAT(excluded(hours, {2, 11}), ElementsAre("h2"));
  }
  EXPECT_THAT(excluded(0.1, {2}), ElementsAre("h2"));
  EXPECT_THAT(excluded(0, {1, 4}), ElementsAre("h2"));
}

TEST(Runs, TheyGoByTimeAndElseByName) {
  EXPECT_EQ(seconds_of("2026-01-05T03:00:00.5+01:00"), seconds_of("2026-01-05 02:00"));
  EXPECT_EQ(seconds_of("1970-01-02"), 86400);
  for (const char* wrong : {"", "yesterday", "5-1-26", "2026-13-01", "2026-01-05 night"})
    EXPECT_EQ(seconds_of(wrong), std::nullopt) << wrong;
  const std::vector<RunStamp> stamps{{"n10", {}}, {"n2", {}}, {"a", 9}, {"z", 1}};
  EXPECT_THAT(order_of(stamps), ElementsAre(3, 1, 0, 2));
}

}  // namespace
}  // namespace commgauge::testing
