#include "analysis/history/recent_runs.hpp"

#include "commgauge/formats.hpp"
#include "formats/copied_runs.hpp"
#include "formats/json/skim.hpp"
#include "formats/run_shelf.hpp"
#include "support/folder.hpp"
#include "support/matchers.hpp"
#include "support/nights.hpp"

namespace commgauge::testing {
namespace {

class ManyNights : public ::testing::Test {
 protected:
  // `slow` sends 30% slower. The run lacks the `absent` hosts, and has no date if `hour` is below
  // 0.
  Results run_at(double hour, int slow = -1, const std::set<int>& absent = {}, double level = 1) {
    Results run = night_of_links(8, random, [&](int src, int dst) {
      return absent.contains(src) || absent.contains(dst) ? 0 : level * (src == slow ? 1.4 : 1);
    });
    run.provenance[0].source.path = night_name(files_++);
    if (hour >= 0) run.provenance[0].started = format_date(1.7e9 + 3600 * hour);
    return run;
  }

  static Results joined(std::vector<Results> runs) {
    Results all;
    for (Results& run : runs) append(all, std::move(run));
    return all;
  }
  static Decisions decide_on(std::vector<Results> runs, const DiagnoseOptions& options = {}) {
    return recent_runs(shelve(joined(std::move(runs))), options).assessment.decisions;
  }
  static Results with_records(Results run, const std::function<bool(const Record&)>& keeps) {
    std::erase_if(run.records, std::not_fn(keeps));
    return run;
  }

  std::mt19937 random{18};

 private:
  std::size_t files_ = 0;
};

// The whole cluster also changes its speed from night to night, which must blame nobody.
TEST_F(ManyNights, EachHostIsAsItsLatestNightShowsIt) {
  for (int trial = 0; trial < 15; ++trial) {
    const double hours_apart = std::array{1, 6, 24}.at(random() % 3);
    std::map<std::string, bool> is_slow;
    std::vector<Results> runs;
    for (int night = 0; night < 5; ++night) {
      const int slow = static_cast<int>(random() % 12);
      const std::set absent{static_cast<int>(random() % 4), static_cast<int>(random() % 12)};
      runs.push_back(run_at(hours_apart * night, slow, absent, random() % 2 == 0 ? 1 : 1.15));
      for (int host = 0; host < 8; ++host) {
        if (!absent.contains(host)) is_slow[host_name(host)] = host == slow;
      }
    }
    std::ranges::shuffle(runs, random);
    std::array<Names, 2> truth;
    for (const auto& [host, is_bad] : is_slow) truth.at(is_bad ? 1 : 0).push_back(host);
    const Decisions decisions = decide_on(runs);
    EXPECT_EQ(decisions.cleared, truth[0]) << trial;
    EXPECT_EQ(decisions.excluded, truth[1]) << trial;
    EXPECT_EQ(decisions.verdict, truth[1].empty() ? Verdict::pass : Verdict::fail) << trial;
  }
}

TEST_F(ManyNights, OnlyTheSameKindOfTestLiftsAFault) {
  const std::vector<std::function<void(Record&)>> changes{
      [](Record& one) { std::tie(one.op, one.bytes) = std::pair(Operation::latency, Bytes{8}); },
      [](Record& one) { one.backend = BackendKind::gloo; },
      [](Record& one) { one.memory = MemoryKind::cuda; }};
  for (const auto& change : changes) {
    Results tonight = run_at(24);
    std::ranges::for_each(tonight.records, change);
    EXPECT_THAT(decide_on({run_at(0, 2), tonight}).excluded, ElementsAre("h2"));
  }
}

TEST_F(ManyNights, ARetestOfTwoHostsLiftsAFaultOnlyIfItIsFaster) {
  const std::set others{0, 1, 4, 5, 6, 7};
  EXPECT_EQ(decide_on({run_at(0, 2), run_at(3, -1, others)}).cleared.size(), 8U);
  EXPECT_THAT(decide_on({run_at(0, 2), run_at(3, -1, others, 1.4)}).excluded, ElementsAre("h2"));
  EXPECT_THAT(decide_on({run_at(0, 2), run_at(3, 2, others)}).excluded, Contains("h2"));
}

TEST_F(ManyNights, AFaultStandsWhileAllOtherHostsHaveFallenToItsRate) {
  const auto fallen = [&](double hour) { return run_at(hour, -1, {}, 1.4); };
  const RecentRuns recent =
      recent_runs(shelve(joined({run_at(0, 2), fallen(24), fallen(48), fallen(72)})), {});
  EXPECT_THAT(recent.assessment.decisions.excluded, ElementsAre("h2"));
  EXPECT_THAT(recent.nights.back().no_faster, ElementsAre("h2"));
  EXPECT_EQ(decide_on({run_at(0, 2), run_at(24), fallen(48)}).verdict, Verdict::pass);
  EXPECT_EQ(decide_on({run_at(0, 2), fallen(24), run_at(48)}).verdict, Verdict::pass);
  EXPECT_EQ(decide_on({run_at(0), fallen(24)}).verdict, Verdict::pass);
}

TEST_F(ManyNights, AnInterruptedLastNightNeitherPassesNorHidesAFault) {
  Results cut = with_records(run_at(24), [](const Record& one) { return one.src == Label("h0"); });
  cut.provenance[0].state = RunState::interrupted;
  EXPECT_EQ(decide_on({run_at(0), cut}).verdict, Verdict::unknown);
  EXPECT_THAT(decide_on({run_at(0, 2), cut}).excluded, ElementsAre("h2"));
  EXPECT_EQ(decide_on({cut, run_at(48, -1, {5})}).verdict, Verdict::pass);
}

TEST_F(ManyNights, AFileForEachPairIsOneNightHoweverSlowlyTheyCome) {
  for (const double hours_apart : {0.02, 0.2, 5.0}) {
    std::vector<Results> files;
    for (const int slow : {5, 2}) {
      const double start = slow == 5 ? 0 : 1000;
      for (int pair = 0; const Record& record : run_at(0, slow).records)
        files.push_back({run_at(start + hours_apart * pair++).provenance, {record}});
    }
    EXPECT_THAT(decide_on(files).excluded, ElementsAre("h2")) << hours_apart;
  }
}

TEST_F(ManyNights, EachToolOfANightCounts) {
  Results other = run_at(2);
  for (Record& record : other.records) record.backend = BackendKind::verbs;
  EXPECT_THAT(decide_on({run_at(0, 2), other}).excluded, ElementsAre("h2"));
}

TEST_F(ManyNights, RepeatsAreJudgedTogetherButHideNoNewFault) {
  for (const double hour : {0.0, -1.0}) {
    const Results all = joined({run_at(hour), run_at(hour), run_at(hour, 2)});
    const RecentRuns recent = recent_runs(shelve(all), {});
    EXPECT_THAT(recent.assessment.decisions.excluded, ElementsAre("h2"));
    EXPECT_EQ(recent.nights.at(0).runs.size(), 3U);
  }
}

TEST_F(ManyNights, WithoutDatesOnlyASingleEpisodeIsForgotten) {
  const auto excluded_after = [&](const std::set<int>& bad) {
    std::vector<Results> runs;
    for (int night = 0; night < 10; ++night) {
      runs.push_back(run_at(-1));
      for (Record& record : runs.back().records) {
        if (bad.contains(night) && record.src == Label("h2")) record.time_us = *record.time_us * 4;
      }
    }
    return decide_on(runs).excluded;
  };
  EXPECT_THAT(excluded_after({2}), IsEmpty());
  EXPECT_THAT(excluded_after({1, 3}), ElementsAre("h2"));
}

TEST_F(ManyNights, AHostOfTheTopologyThatAnEarlierNightClearedIsNoGap) {
  DiagnoseOptions options;
  for (int host = 0; host < 8; ++host) options.topology[host_name(host)] = "leaf";
  EXPECT_EQ(decide_on({run_at(24, -1, {5})}, options).verdict, Verdict::unknown);
  EXPECT_EQ(decide_on({run_at(0), run_at(24, -1, {5})}, options).verdict, Verdict::pass);
}

TEST_F(ManyNights, ADamagedFileCountsUntilItIsOvertaken) {
  for (const int hour : {30, 72}) {
    Results cut{.unread = {{.subject = "cut.json", .started = format_date(1.7e9 + 3600 * hour)}}};
    EXPECT_EQ(decide_on({run_at(0), run_at(48), cut}).verdict,
              hour == 30 ? Verdict::pass : Verdict::unknown);
  }
}

TEST_F(ManyNights, OnlyTheNightsThatCountAreRead) {
  const Folder folder;
  for (int night = 0; night < 12; ++night) {
    Results run = run_at(24 * night, night == 3 ? 2 : -1, {night > 3 ? 2 : -1});
    std::ostringstream csv;
    write_csv(csv, run);
    if (night % 2 == 0) folder.write(fmt::format("{}.csv", night), csv.str());
    if (night % 2 == 1) save_result_file(folder / fmt::format("{}.json", night), run);
  }
  const InputOptions options;
  RunShelf shelf = shelve_inputs({folder.path()}, options);
  std::size_t taken = 0;
  shelf.take = [&, take = shelf.take](std::span<const std::size_t> runs) {
    taken += runs.size();
    return take(runs);
  };
  EXPECT_THAT(recent_runs(shelf, {}).assessment.decisions.excluded, ElementsAre("h2"));
  EXPECT_EQ(taken, 2U);
}

TEST_F(ManyNights, SkimmingMissesNothingThatAFileTested) {
  const Folder folder;
  Results packed = run_at(0);
  packed.records.resize(50'001, packed.records[0]);
  for (const Results& run : {read_inputs({COMMGAUGE_SOURCE "/examples/faulty.json"}), packed}) {
    save_result_file(folder / "run.json", run);
    const RunOutline outline = skim_result_file(folder / "run.json").value_or(RunOutline{});
    for (const auto& entry : parts_tested_in(run))
      EXPECT_TRUE(std::ranges::count(outline.parts, entry.first) == 1) << entry.first.host.view();
    EXPECT_GT(outline.link_GBps[0], 0);
    EXPECT_NEAR(outline.link_GBps[0] / link_rates_of(run)[0], 1, 1e-6);
    folder.write("cut.json", folder.read("run.json").substr(0, 9000));
    EXPECT_FALSE(skim_result_file(folder / "cut.json"));
  }
}

TEST_F(ManyNights, ACopyInAnotherFormatAndOrderCountsOnceAndAnotherRunIsNoCopy) {
  const auto launches_in = [](std::vector<Results> runs) {
    Results all = joined(std::move(runs));
    count_copies_once(all);
    return all.provenance.size();
  };
  for (int trial = 0; trial < 10; ++trial) {
    const Results run = run_at(trial % 2 - 1);
    std::stringstream csv;
    write_csv(csv, run);
    Results copy = read_csv(csv, "copy.csv");
    std::ranges::shuffle(copy.records, random);
    EXPECT_EQ(launches_in({copy, run}), 1U);
    copy.records[0].time_us = *copy.records[0].time_us * 1.001;
    EXPECT_EQ(launches_in({copy, run, run_at(trial % 2 - 1)}), 3U);
  }
  const std::vector<Record> short_log{link_record("a", "b", 12)};
  EXPECT_EQ(launches_in({{run_at(-1).provenance, short_log}, {run_at(-1).provenance, short_log}}),
            2U);
  const Results first = run_at(0);
  EXPECT_EQ(launches_in({first, {run_at(24).provenance, first.records}}), 2U);
}

TEST(Since, IsADateOrASpanBeforeNow) {
  EXPECT_EQ(parse_since("1970-01-02", 1e9), 86400);
  EXPECT_EQ(parse_since("12h", 1e9), 1e9 - 43200);
  EXPECT_EQ(parse_since("1.5d", 1e9), 1e9 - 129600);
  EXPECT_EQ(parse_since("2W", 1e9), 1e9 - 14 * 86400);
  for (const char* text : {"", "7", "d", "0d", "-7d", "3m", "7dd", "infd"})
    EXPECT_THROW(parse_since(text, 1e9), InputError) << text;
}

}  // namespace
}  // namespace commgauge::testing
