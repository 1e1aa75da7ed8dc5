// A pass is earned: whatever happens to a part of the input shows in the verdict or its coverage.
#include "analysis/compare/compare.hpp"
#include "support/damage.hpp"
#include "support/facts.hpp"
#include "support/folder.hpp"
#include "support/launches.hpp"
#include "support/logs.hpp"
#include "support/planting.hpp"

namespace commgauge::testing {
namespace {

// How much it says that it judged, and how much not.
std::vector<std::size_t> extent_of(const Assessment& assessment) {
  std::vector extent{items_of(assessment, CoverageStatus::tested).size(),
                     assessment.coverage.size()};
  for (const auto& pairs : facts_in<reason::PairsJudged>(assessment))
    extent.insert(extent.end(),
                  {pairs.judged, pairs.without_latency.count, pairs.has_only_latency ? 1U : 0U});
  for (const auto& look : facts_in<reason::ClosingLook>(assessment)) extent.push_back(look.pairs);
  for (const auto& judged : facts_in<reason::SweepsJudged>(assessment)) {
    for (const reason::SweepEnd& sweep : judged.sweeps) extent.push_back(sweep.rows);
  }
  return extent;
}

TEST(EarnedPass, DamageToAnyPartOfACheckShows) {
  for (unsigned seed = 0; seed < 600; ++seed) {
    const DamagedCheck check = damaged_check(seed);
    const Assessment before = assess(check.before);
    ASSERT_EQ(before.decisions.verdict, Verdict::pass) << seed;
    const Assessment after = assess(check.after);
    EXPECT_TRUE(after.decisions.verdict != Verdict::pass || extent_of(after) != extent_of(before))
        << check.part.name << ", seed " << seed;
  }
}

std::string pair_log(int first, int second, double slowness = 1) {
  std::string text = fmt::format(
      "# Collective test starting: all_reduce_perf\n"
      "# nThread 1 nGpus 1 minBytes 8 maxBytes 134217728 step: 2(factor) warmup iters: 5 iters: "
      "20\n"
      "# Using devices\n"
      "#  Rank  0 Group  0 Pid  1 on cn{} device  0 [0x07] NVIDIA H100\n"
      "#  Rank  1 Group  0 Pid  1 on cn{} device  0 [0x07] NVIDIA H100\n"
      "#   size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong\n",
      first, second);
  for (const Bytes bytes : {kibibyte, mebibyte, 128 * mebibyte}) {
    const double time_us = (20 + static_cast<double>(bytes) / 25e3) * slowness;
    text +=
        fmt::format("{0} {1} float sum -1 {2:.2f} {3:.2f} {3:.2f} 0 {2:.2f} {3:.2f} {3:.2f} 0\n",
                    bytes, bytes / 4, time_us, static_cast<double>(bytes) / time_us / 1e3);
  }
  return text + "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 10\n";
}

class PairLogs : public ::testing::Test {
 protected:
  PairLogs() {
    for (int first = 0; first < 5; ++first) {
      for (int second = first + 1; second < 5; ++second)
        folder.write(file_of(first, second), pair_log(first, second));
    }
  }
  static std::string file_of(int first, int second) {
    return fmt::format("slurm-{}.out", 100 + 10 * first + second);
  }
  Assessment verdict() { return assess(read_inputs({folder.path()})); }

  Folder folder;
};

TEST_F(PairLogs, DamageToAnyLogShows) {
  ASSERT_EQ(verdict().decisions.verdict, Verdict::pass);
  std::mt19937 random(12);
  for (int trial = 0; trial < 200; ++trial) {
    const int first = static_cast<int>(random() % 4);
    const int second = first + 1 + static_cast<int>(random() % static_cast<unsigned>(4 - first));
    const std::string whole = pair_log(first, second);
    const std::string start = whole.substr(0, random() % whole.find("# Out of bounds"));
    const auto how = static_cast<Damage>(trial % 4);
    folder.write(file_of(first, second), how == Damage::slow    ? pair_log(first, second, 3)
                                         : how == Damage::crash ? start + "\nSegmentation fault\n"
                                                                : start);
    if (how == Damage::drop) std::filesystem::remove(folder / file_of(first, second));
    if (how == Damage::drop) {
      EXPECT_THAT(the_only<reason::PairsJudged>(verdict()).missing.first,
                  Contains(NamedPair{fmt::format("cn{}", first), fmt::format("cn{}", second)}));
    } else {
      // A header that breaks off may also be refused, which is no pass either.
      EXPECT_THAT(
          refusal_of([&] { EXPECT_NE(verdict().decisions.verdict, Verdict::pass) << start; }),
          ::testing::AnyOf("no error", HasSubstr(file_of(first, second))));
    }
    folder.write(file_of(first, second), whole);
  }
}

TEST_F(PairLogs, AHostWhoseEveryRunCrashedIsNamed) {
  for (int other = 0; other < 4; ++other)
    folder.write(file_of(other, 4), "srun: error: cn4: task 1: Exited with exit code 1\n");
  const Assessment assessment = verdict();
  EXPECT_THAT(keys_of(assessment), ElementsAre("host cn4 both unreachable"));
  EXPECT_THAT(assessment.decisions.cleared, ElementsAre("cn0", "cn1", "cn2", "cn3"));

  std::stringstream saved;
  write_result_file(saved, read_inputs({folder.path()}));
  const Assessment reread = assess(read_result_file(saved, "saved"));
  EXPECT_EQ(keys_of(reread), keys_of(assessment));
  EXPECT_EQ(extent_of(reread), extent_of(assessment));
}

TEST_F(PairLogs, AHostThatReportsACrashButHasWorkedIsNotBlamed) {
  for (const int other : {0, 1})
    folder.write(file_of(other, 4), "cn4: Test NCCL failure common.cu:958\n");
  const Assessment assessment = verdict();
  EXPECT_EQ(assessment.decisions.verdict, Verdict::unknown);
  EXPECT_THAT(assessment.decisions.uncleared, ElementsAre("cn4"));
}

TEST_F(PairLogs, OtherFilesAreAbsentUnlessTheyCouldHoldARun) {
  folder.write("README.md", "No Segmentation fault this time.\n");
  folder.write("run", "#!/bin/sh\ngrep 'Test failure' *.out\n");
  folder.write("slurm-101.err", "");
  folder.write("build.out", "make: Nothing to be done.\n");
  folder.write("plot.png", std::string("\x89PNG\0\0", 6));
  EXPECT_EQ(verdict().decisions.verdict, Verdict::pass);
  EXPECT_THAT(
      facts_in<reason::Unread>(verdict()),
      Contains(Field(&reason::Unread::as_read, Field(&Coverage::subject, HasSubstr("README.md")))));
  for (const auto& [name, text] : {std::pair{"tuesday.out", "all_reduce_perf: command not found\n"},
                                   {"slurm-x7f.out", "waiting\n"},
                                   {"slurm-7.err", "Aborted (core dumped)\n"}}) {
    folder.write(name, text);
    EXPECT_THAT(the_gap<reason::Unread>(verdict()).as_read.subject, HasSubstr(name));
    std::filesystem::remove(folder / name);
  }
  std::filesystem::create_symlink("nowhere", folder / "gone.out");
  EXPECT_THAT(the_gap<reason::Unread>(verdict()).as_read.subject, HasSubstr("gone.out"));
  std::filesystem::remove(folder / "gone.out");
  folder.write("more.gz", "\x1f\x8b\x08");
  EXPECT_THAT(the_gap<reason::Unread>(verdict()).as_read.subject, HasSubstr("more.gz"));
}

ComparisonFacts compared(const Results& baseline, const Results& candidate) {
  return comparison_facts(baseline, candidate, 0.05);
}

template <class Fact>
std::vector<Fact> entries_of(const ComparisonFacts& comparison) {
  std::vector<Fact> facts;
  for (const ComparisonCoverage& entry : comparison.coverage) {
    if (const auto* const fact = std::get_if<Fact>(&entry.fact)) facts.push_back(*fact);
  }
  return facts;
}

TEST(EarnedPass, DamageToAnyPartOfAComparisonShows) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    std::array sides{launches_of({.launch_noise = 0.002}, random),
                     launches_of({.launch_noise = 0.002}, random)};
    if (seed < 10) {
      ASSERT_EQ(compared(sides[0], sides[1]).verdict, Trend::same) << seed;
    }
    Results& side = sides.at(random() % 2);
    const Record one = side.records[random() % side.records.size()];
    const bool every_launch = random() % 2 == 0;
    const bool all_above = random() % 2 == 0 && one.bytes > 8;
    damage(side, static_cast<Damage>(seed % 4),
           {"", [&](const Record& r) {
              return (every_launch || r.run == one.run) &&
                     (all_above ? r.bytes >= one.bytes : r.bytes == one.bytes);
            }});
    const ComparisonFacts comparison = compared(sides[0], sides[1]);
    if (comparison.verdict != Trend::same) continue;
    EXPECT_THAT(entries_of<ComparisonCoverage::SweepGap>(comparison), Not(IsEmpty()))
        << "seed " << seed;
  }
}

TEST(EarnedPass, ACandidateWithoutTheLargeSizesIsNotTheSame) {
  std::mt19937 random(1);
  const Results baseline = launches_of({.launch_noise = 0.002}, random);
  Results candidate = baseline;
  std::erase_if(candidate.records, [](const Record& record) { return record.bytes > kibibyte; });
  const ComparisonFacts comparison = compared(baseline, candidate);
  EXPECT_EQ(comparison.verdict, Trend::inconclusive);
  const auto gap = entries_of<ComparisonCoverage::SweepGap>(comparison).at(0);
  EXPECT_EQ(std::get<sweep_gap::LacksSizes>(gap.why).sizes,
            (sweep_gap::Sizes{17, {2 * kibibyte, 128 * mebibyte}}));

  candidate = baseline;
  std::erase_if(candidate.records,
                [](const Record& record) { return std::countr_zero(record.bytes) % 2 == 0; });
  EXPECT_EQ(compared(baseline, candidate).verdict, Trend::same);
}

TEST(EarnedPass, LaunchesThatCrashedRuleOutTheSame) {
  const Folder folder;
  for (int i = 0; i < 5; ++i) {
    folder.write(fmt::format("old/{}.log", i), pair_log(0, 1, 1 + 0.001 * i));
    folder.write(fmt::format("new/{}.log", i),
                 i < 3 ? pair_log(0, 1, 1 + 0.001 * i) : "Segmentation fault");
  }
  const ComparisonFacts comparison =
      compared(read_inputs({folder / "old"}), read_inputs({folder / "new"}));
  EXPECT_EQ(comparison.verdict, Trend::inconclusive);
  EXPECT_EQ(entries_of<ComparisonCoverage::UnreadInput>(comparison).size(), 2);
}

TEST(EarnedPass, ASampleSaysWhatItLacks) {
  const Assessment assessment =
      assess(matrix_of(6, [](int s, int d) { return (s + d) % 2 == 1 ? 10 : 0; }));
  EXPECT_EQ(assessment.decisions.verdict, Verdict::pass);
  const auto pairs = the_only<reason::PairsJudged>(assessment);
  EXPECT_EQ(std::pair(pairs.judged, pairs.possible), (std::pair<std::size_t, std::size_t>(18, 30)));
  EXPECT_THAT(pairs.missing.first, Contains(NamedPair{"h0", "h2"}));
}

TEST(EarnedPass, PartsThatNoPairJoinsAreUnknown) {
  const Results halves = matrix_of(8, [](int s, int d) { return s / 4 == d / 4 ? 10 : 0; });
  EXPECT_EQ(the_gap<reason::UnjoinedParts>(assess(halves)).pair_to_add, (NamedPair{"h0", "h4"}));
  EXPECT_EQ(assess(halves, {.expected_GBps = 10}).decisions.verdict, Verdict::unknown);
}

TEST(EarnedPass, AHostOfTheTopologyIsMissingUnlessItWasOutsideTheJob) {
  DiagnoseOptions options;
  for (int host = 0; host < 7; ++host)
    options.topology[host_name(host)] = host < 5 ? "near" : "far";
  std::mt19937 random(2);
  Results results = healthy_check(4, 0.005, random);
  EXPECT_EQ(assess(results, options).decisions.verdict, Verdict::pass);
  EXPECT_THAT(items_of(assess(results, options), CoverageStatus::absent),
              Contains(Field(&CoverageItem::subject,
                             ::testing::VariantWith<subject::Named>(
                                 Field(&subject::Named::names, ElementsAre("h4", "h5", "h6"))))));
  results.provenance.clear();
  the_gap<reason::OnMeasuredSwitch>(assess(results, options));
  EXPECT_THAT(items_of(assess(results, options), CoverageStatus::untested)[0].hosts,
              ElementsAre("h4"));
}

TEST(EarnedPass, AHostThatIsSlowAtAnotherSizeIsNamed) {
  Results results = matrix_of(6, [](int, int) { return 10; });
  for (const Record& large : std::vector(results.records))
    results.records.push_back(link_record(large.src.str(), large.dst.str(),
                                          large.dst == "h3" ? 0.005 : 5, 64 * kibibyte));
  const Assessment assessment = assess(results);
  ASSERT_THAT(keys_of(assessment), ElementsAre("host h3 receive slow"));
  EXPECT_EQ(the_only<pattern::SlowAtOneSize>(assessment).bytes, 64 * kibibyte);
}

TEST(EarnedPass, AHostWhoseSweepsStopShortIsNotCleared) {
  Results results = matrix_of(6, [](int s, int d) { return s == 3 || d == 3 ? 0 : 10; });
  for (const Record& large : matrix_of(6, [](int, int) { return 10; }).records)
    results.records.push_back(link_record(large.src.str(), large.dst.str(), 1, kibibyte));
  EXPECT_EQ(the_gap<reason::ShortSweeps>(assess(results)).longest, mebibyte);
}

TEST(EarnedPass, RechecksAloneClearNoHost) {
  for (const bool all : {false, true}) {
    Results results = matrix_of(8, [](int s, int d) { return s == 3 || d == 3 ? 2.5 : 10; });
    for (Record& record : results.records) {
      if (all || touches(record, "h3")) record.purpose = Purpose::recheck;
    }
    const Decisions decisions = assess(results).decisions;
    EXPECT_NE(decisions.verdict, Verdict::pass);
    EXPECT_THAT(decisions.cleared, Not(Contains("h3")));
  }
}

TEST(EarnedPass, APairWithoutNamesBesideASweepIsUntested) {
  Results results = matrix_of(4, [](int, int) { return 10; });
  results.records.push_back(link_record("", "", 0.5));
  EXPECT_EQ(the_gap<reason::NamelessPair>(assess(results)).op, Operation::bandwidth);
}

TEST(EarnedPass, OneFastPairKeepsAllOthersFromPassing) {
  EXPECT_THAT(
      the_gap<reason::AmbiguousShape>(assess(case_file("four-of-six-slow.json"))).pairs.first,
      Contains(NamedPair{"h0", "h1"}));
}

TEST(EarnedPass, CollectivesFarBelowTheirLinksFailAndClearNobody) {
  const Assessment assessment = assess(case_file("fault-after-links.json"));
  ASSERT_EQ(assessment.faults.size(), 1);
  EXPECT_TRUE(shows<pattern::SlowCollectives>(assessment));
  EXPECT_THAT(assessment.decisions.cleared, IsEmpty());
  EXPECT_THAT(assessment.decisions.excluded, IsEmpty());
}

TEST(EarnedPass, AHostThatFellIsNamedOnceItIsMeasuredAlone) {
  std::mt19937 random(3);
  Results results = healthy_check(6, 0.005, random);
  for (Record& record : results.records) {
    if (record.src.empty() ? record.bytes > kibibyte : record.phase && record.src == "h2")
      record.time_us = record.time_us.value() * 10;
  }
  ASSERT_EQ(assess(results).suspects.size(), 3);
  for (const Record& record : std::vector(results.records)) {
    if (record.phase && record.src == "h2")
      results.records.insert(results.records.end(), 2, record);
  }
  const Assessment assessment = assess(results);
  EXPECT_THAT(keys_of(assessment), ElementsAre("host h2 send slow"));
  EXPECT_THAT(assessment.decisions.cleared, ElementsAre("h0", "h1", "h3", "h4", "h5"));
}

TEST(EarnedPass, CollectivesThatStopAtSmallSizesAreUntestedUnlessTheUserSaidSo) {
  std::mt19937 random(4);
  Results results = healthy_check(4, 0.005, random);
  std::erase_if(results.records,
                [](const Record& record) { return record.src.empty() && record.bytes > kibibyte; });
  EXPECT_THAT(the_gap<reason::SweepsTooSmall>(assess(results)).sweeps, Not(IsEmpty()));
  for (PlannedStage& stage : results.provenance[0].plan) stage.largest = kibibyte;
  EXPECT_EQ(assess(results).decisions.verdict, Verdict::pass);
}

TEST(Sensitivity, HoldsOnRealResults) {
  for (const Results& results : {case_file("noisy-short-run.json"),
                                 read_inputs({COMMGAUGE_SOURCE "/examples/healthy.json"})}) {
    PlantedFaults faults;
    faults.try_on(results);
    EXPECT_GE(faults.planted, 36);
    EXPECT_GE(faults.share(), 0.95);
    EXPECT_THAT(assess(results).switches, IsEmpty());
  }
}

TEST(Sensitivity, NoiseIsNotTakenForSwitches) {
  int mistaken = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    std::normal_distribution<double> jitter(0, 0.05 + 0.05 * (seed % 5));
    const Results results = matrix_of(4 + 2 * static_cast<int>(seed % 3),
                                      [&](int, int) { return std::exp(jitter(random)); });
    mistaken += assess(results).switches.empty() ? 0 : 1;
  }
  EXPECT_LE(mistaken, 6);
}

TEST(Sensitivity, HoldsAtEveryNoiseAndSample) {
  for (const double noise : {0.01, 0.05, 0.15}) {
    PlantedFaults faults;
    for (unsigned seed = 0; seed < 12; ++seed) {
      std::mt19937 random(seed);
      std::normal_distribution<double> jitter(0, noise);
      const int hosts = std::array{3, 4, 6, 8, 12, 16}.at(seed % 6);
      const bool is_sample = seed >= 8;
      faults.try_on(matrix_of(hosts,
                              [&](int s, int d) {
                                return is_sample && (s + d) % hosts > 3 ? 0
                                                                        : std::exp(jitter(random));
                              }),
                    hosts / 3);
    }
    EXPECT_GE(faults.planted, 150) << noise;
    EXPECT_GE(faults.share(), 0.95) << noise;
  }
}

}  // namespace
}  // namespace commgauge::testing
