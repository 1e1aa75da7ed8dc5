// A pass is earned: whatever happens to a part of the input shows in the verdict or its coverage.
#include "commgauge/comparison.hpp"
#include "support/checked.hpp"
#include "support/folder.hpp"
#include "support/launches.hpp"
#include "support/logs.hpp"
#include "support/planting.hpp"

namespace commgauge::testing {
namespace {

enum class Damage : std::uint8_t { drop, crash, truncate, slow };

struct PartOfARun {
  std::string name;  // as the coverage would give it
  std::function<bool(const Record&)> holds;
};

// One record, or all that share its pair, host, sweep, scale or stage.
PartOfARun part_around(const Record& one, std::size_t kind) {
  const auto same_stage = [=](const Record& r) {
    return is_link(r) == is_link(one) && r.phase == one.phase;
  };
  const std::string stage = one.phase      ? "after the collectives"
                            : is_link(one) ? "links"
                                           : "collectives";
  if (kind == 0) return {stage, same_stage};
  if (is_link(one)) {
    const std::string pair = one.phase ? stage : fmt::format("{} to {}", one.src, one.dst);
    if (kind == 1) return {pair, [=](const Record& r) { return r == one; }};
    if (kind == 2)
      return {pair, [=](const Record& r) {
                return same_stage(r) && r.src == one.src && r.dst == one.dst;
              }};
    return {one.phase ? stage : one.src.str(),
            [=](const Record& r) { return same_stage(r) && touches(r, one.src.str()); }};
  }
  const std::string op(name_of(one.op));
  if (kind == 1) return {op, [=](const Record& r) { return r == one; }};
  if (kind == 2)
    return {op, [=](const Record& r) { return r.op == one.op && r.nodes == one.nodes; }};
  return {fmt::format("on {} hosts", one.ranks),
          [=](const Record& r) { return same_stage(r) && r.nodes == one.nodes; }};
}

void damage(Results& results, Damage how, const PartOfARun& part) {
  std::vector<Record>& records = results.records;
  if (how == Damage::drop) std::erase_if(records, part.holds);
  if (how == Damage::truncate) {
    records.erase(std::ranges::find_if(records, part.holds), records.end());
    results.provenance[0].state = RunState::running;
  }
  for (Record& record : records) {
    if (!part.holds(record)) continue;
    if (how == Damage::slow) record.time_us = record.time_us.value() * 1000;
    if (how == Damage::crash)
      std::tie(record.status, record.time_us) = std::pair{Status::failed, std::nullopt};
  }
}

TEST(EarnedPass, DamageToAnyPartOfACheckShows) {
  for (unsigned seed = 0; seed < 600; ++seed) {
    std::mt19937 random(seed);
    Results results = healthy_check(4 + static_cast<int>(random() % 4), 0.005, random);
    const Diagnosis before = diagnose(results);
    ASSERT_EQ(before.verdict, Verdict::pass) << seed;
    const PartOfARun part =
        part_around(results.records[random() % results.records.size()], random() % 4);
    damage(results, static_cast<Damage>(seed % 4), part);
    Diagnosis after = diagnose(results);
    if (after.verdict != Verdict::pass) continue;
    std::erase_if(after.coverage, [&](const Coverage& entry) {
      return std::ranges::count(before.coverage, entry) > 0;
    });
    EXPECT_THAT(all_gaps_in(after.coverage) + covered_as(CoverageStatus::tested, after.coverage),
                HasSubstr(part.name))
        << "seed " << seed;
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
  Diagnosis verdict() { return diagnose(read_inputs({folder.path()})); }

  Folder folder;
};

TEST_F(PairLogs, DamageToAnyLogShows) {
  ASSERT_EQ(verdict().verdict, Verdict::pass);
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
      EXPECT_THAT(all_gaps_in(verdict().coverage),
                  HasSubstr(fmt::format("cn{} to cn{}", first, second)));
    } else {
      // A header that breaks off may also be refused, which is no pass either.
      EXPECT_THAT(refusal_of([&] { EXPECT_NE(verdict().verdict, Verdict::pass) << start; }),
                  ::testing::AnyOf("no error", HasSubstr(file_of(first, second))));
    }
    folder.write(file_of(first, second), whole);
  }
}

TEST_F(PairLogs, AHostWhoseEveryRunCrashedIsNamed) {
  for (int other = 0; other < 4; ++other)
    folder.write(file_of(other, 4), "srun: error: cn4: task 1: Exited with exit code 1\n");
  const Diagnosis diagnosis = verdict();
  EXPECT_THAT(keys_of(diagnosis), ElementsAre("host cn4 both unreachable"));
  EXPECT_THAT(diagnosis.healthy_hosts, ElementsAre("cn0", "cn1", "cn2", "cn3"));

  std::stringstream saved;
  write_result_file(saved, read_inputs({folder.path()}));
  EXPECT_TRUE(diagnose(read_result_file(saved, "saved")).coverage == diagnosis.coverage);
}

TEST_F(PairLogs, AHostThatReportsACrashButHasWorkedIsNotBlamed) {
  for (const int other : {0, 1})
    folder.write(file_of(other, 4), "cn4: Test NCCL failure common.cu:958\n");
  const Diagnosis diagnosis = verdict();
  EXPECT_EQ(diagnosis.verdict, Verdict::unknown);
  EXPECT_THAT(diagnosis.uncleared_hosts, ElementsAre("cn4"));
}

TEST_F(PairLogs, OtherFilesAreAbsentUnlessTheyCouldHoldARun) {
  folder.write("README.md", "No Segmentation fault this time.\n");
  folder.write("run", "#!/bin/sh\ngrep 'Test failure' *.out\n");
  folder.write("slurm-101.err", "");
  folder.write("build.out", "make: Nothing to be done.\n");
  folder.write("plot.png", std::string("\x89PNG\0\0", 6));
  EXPECT_EQ(verdict().verdict, Verdict::pass);
  EXPECT_THAT(covered_as(CoverageStatus::absent, verdict().coverage), HasSubstr("README.md"));
  for (const auto& [name, text] : {std::pair{"tuesday.out", "all_reduce_perf: command not found\n"},
                                   {"slurm-x7f.out", "waiting\n"},
                                   {"slurm-7.err", "Aborted (core dumped)\n"}}) {
    folder.write(name, text);
    EXPECT_THAT(verdict().unknowns, ElementsAre(HasSubstr(name)));
    std::filesystem::remove(folder / name);
  }
  std::filesystem::create_symlink("nowhere", folder / "gone.out");
  EXPECT_THAT(verdict().unknowns, ElementsAre(HasSubstr("gone.out")));
  std::filesystem::remove(folder / "gone.out");
  folder.write("more.gz", "\x1f\x8b\x08");
  EXPECT_THAT(verdict().unknowns, ElementsAre(HasSubstr("more.gz is binary; unpack it")));
}

TEST(EarnedPass, DamageToAnyPartOfAComparisonShows) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    std::array sides{launches_of({.launch_noise = 0.002}, random),
                     launches_of({.launch_noise = 0.002}, random)};
    if (seed < 10) {
      ASSERT_EQ(compare(sides[0], sides[1]).verdict, Trend::same) << seed;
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
    const Comparison comparison = compare(sides[0], sides[1]);
    if (comparison.verdict != Trend::same) continue;
    EXPECT_THAT(all_gaps_in(comparison.coverage), HasSubstr(format_memory(one.bytes)))
        << "seed " << seed;
  }
}

TEST(EarnedPass, ACandidateWithoutTheLargeSizesIsNotTheSame) {
  std::mt19937 random(1);
  const Results baseline = launches_of({.launch_noise = 0.002}, random);
  Results candidate = baseline;
  std::erase_if(candidate.records, [](const Record& record) { return record.bytes > kibibyte; });
  const Comparison comparison = compare(baseline, candidate);
  EXPECT_EQ(comparison.verdict, Trend::inconclusive);
  EXPECT_THAT(covered_as(CoverageStatus::untested, comparison.coverage),
              HasSubstr("17 sizes from 2 KiB to 128 MiB"));

  candidate = baseline;
  std::erase_if(candidate.records,
                [](const Record& record) { return std::countr_zero(record.bytes) % 2 == 0; });
  EXPECT_EQ(compare(baseline, candidate).verdict, Trend::same);
}

TEST(EarnedPass, LaunchesThatCrashedRuleOutTheSame) {
  const Folder folder;
  for (int i = 0; i < 5; ++i) {
    folder.write(fmt::format("old/{}.log", i), pair_log(0, 1, 1 + 0.001 * i));
    folder.write(fmt::format("new/{}.log", i),
                 i < 3 ? pair_log(0, 1, 1 + 0.001 * i) : "Segmentation fault");
  }
  const Comparison comparison =
      compare(read_inputs({folder / "old"}), read_inputs({folder / "new"}));
  EXPECT_EQ(comparison.verdict, Trend::inconclusive);
  EXPECT_THAT(covered_as(CoverageStatus::untested, comparison.coverage),
              AllOf(HasSubstr("3.log"), HasSubstr("4.log")));
}

TEST(EarnedPass, ASampleSaysWhatItLacks) {
  const Diagnosis diagnosis =
      diagnose(matrix_of(6, [](int s, int d) { return (s + d) % 2 == 1 ? 10 : 0; }));
  EXPECT_EQ(diagnosis.verdict, Verdict::pass);
  EXPECT_THAT(covered_as(CoverageStatus::partial, diagnosis.coverage),
              ContainsRegex("18 of 30 pairs.*missed in h0 to h2"));
}

TEST(EarnedPass, PartsThatNoPairJoinsAreUnknown) {
  const Results halves = matrix_of(8, [](int s, int d) { return s / 4 == d / 4 ? 10 : 0; });
  EXPECT_THAT(diagnose(halves).unknowns, ElementsAre(HasSubstr("measure h0 with h4")));
  EXPECT_EQ(diagnose(halves, {.expected_GBps = 10}).verdict, Verdict::unknown);
}

TEST(EarnedPass, AHostOfTheTopologyIsMissingUnlessItWasOutsideTheJob) {
  DiagnoseOptions options;
  for (int host = 0; host < 7; ++host)
    options.topology[host_name(host)] = host < 5 ? "near" : "far";
  std::mt19937 random(2);
  Results results = healthy_check(4, 0.005, random);
  EXPECT_EQ(diagnose(results, options).verdict, Verdict::pass);
  EXPECT_THAT(covered_as(CoverageStatus::absent, diagnose(results, options).coverage),
              HasSubstr("h4, h5, h6"));
  results.provenance.clear();
  EXPECT_THAT(diagnose(results, options).unknowns, ElementsAre(HasSubstr("No pair covers h4,")));
}

TEST(EarnedPass, AHostThatIsSlowAtAnotherSizeIsNamed) {
  Results results = matrix_of(6, [](int, int) { return 10; });
  for (const Record& large : std::vector(results.records))
    results.records.push_back(link_record(large.src.str(), large.dst.str(),
                                          large.dst == "h3" ? 0.005 : 5, 64 * kibibyte));
  const Diagnosis diagnosis = diagnose(results);
  ASSERT_THAT(keys_of(diagnosis), ElementsAre("host h3 receive slow"));
  EXPECT_THAT(diagnosis.findings[0].summary, HasSubstr("at 64 KiB"));
}

TEST(EarnedPass, AHostWhoseSweepsStopShortIsNotCleared) {
  Results results = matrix_of(6, [](int s, int d) { return s == 3 || d == 3 ? 0 : 10; });
  for (const Record& large : matrix_of(6, [](int, int) { return 10; }).records)
    results.records.push_back(link_record(large.src.str(), large.dst.str(), 1, kibibyte));
  EXPECT_THAT(diagnose(results).unknowns, ElementsAre(HasSubstr("stop short of 1M")));
}

TEST(EarnedPass, APairWithoutNamesBesideASweepIsUntested) {
  Results results = matrix_of(4, [](int, int) { return 10; });
  results.records.push_back(link_record("", "", 0.5));
  EXPECT_THAT(diagnose(results).unknowns, ElementsAre(HasSubstr("without their names")));
}

TEST(EarnedPass, OneFastPairCastsDoubtOnAllOthers) {
  EXPECT_THAT(diagnose(case_file("four-of-six-slow.json")).unknowns,
              ElementsAre(HasSubstr("h0 to h1")));
}

TEST(EarnedPass, CollectivesFarBelowTheirLinksFailAndClearNobody) {
  const Diagnosis diagnosis = diagnose(case_file("fault-after-links.json"));
  ASSERT_EQ(diagnosis.findings.size(), 1);
  EXPECT_THAT(diagnosis.findings[0].summary, HasSubstr("Collectives fall far short"));
  EXPECT_THAT(diagnosis.healthy_hosts, IsEmpty());
  EXPECT_THAT(diagnosis.excluded_hosts, IsEmpty());
}

TEST(EarnedPass, AHostThatFellIsNamedOnceItIsMeasuredAlone) {
  std::mt19937 random(3);
  Results results = healthy_check(6, 0.005, random);
  for (Record& record : results.records) {
    if (record.src.empty() ? record.bytes > kibibyte : record.phase && record.src == "h2")
      record.time_us = record.time_us.value() * 10;
  }
  ASSERT_EQ(diagnose(results).suspects.size(), 3);
  for (const Record& record : std::vector(results.records)) {
    if (record.phase && record.src == "h2")
      results.records.insert(results.records.end(), 2, record);
  }
  const Diagnosis diagnosis = diagnose(results);
  EXPECT_THAT(keys_of(diagnosis), ElementsAre("host h2 send slow"));
  EXPECT_THAT(diagnosis.healthy_hosts, ElementsAre("h0", "h1", "h3", "h4", "h5"));
}

TEST(EarnedPass, CollectivesThatStopAtSmallSizesAreUntestedUnlessTheUserSaidSo) {
  std::mt19937 random(4);
  Results results = healthy_check(4, 0.005, random);
  std::erase_if(results.records,
                [](const Record& record) { return record.src.empty() && record.bytes > kibibyte; });
  EXPECT_THAT(diagnose(results).unknowns, ElementsAre(HasSubstr("too small to show bandwidth")));
  for (PlannedStage& stage : results.provenance[0].plan) stage.largest = kibibyte;
  EXPECT_EQ(diagnose(results).verdict, Verdict::pass);
}

TEST(Sensitivity, HoldsOnRealResults) {
  for (const Results& results : {case_file("noisy-short-run.json"),
                                 read_inputs({COMMGAUGE_SOURCE "/examples/healthy.json"})}) {
    PlantedFaults faults;
    faults.try_on(results);
    EXPECT_GE(faults.planted, 36);
    EXPECT_GE(faults.share(), 0.95);
    EXPECT_THAT(diagnose(results).switches, IsEmpty());
  }
}

TEST(Sensitivity, NoiseIsNotTakenForSwitches) {
  int mistaken = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    std::normal_distribution<double> jitter(0, 0.05 + 0.05 * (seed % 5));
    const Results results = matrix_of(4 + 2 * static_cast<int>(seed % 3),
                                      [&](int, int) { return std::exp(jitter(random)); });
    mistaken += diagnose(results).switches.empty() ? 0 : 1;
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
