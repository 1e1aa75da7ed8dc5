// Logs of single hosts, held against each other.
#include "support/facts.hpp"
#include "support/logs.hpp"
#include "support/synthetic.hpp"

namespace commgauge::testing {
namespace {

using FleetGap = reason::FleetOpen::Kind;
using FleetDoubt = alternative::UnlikeConditions::Kind;

struct LoneRun {
  Operation op = Operation::allreduce;
  int ranks = 8;
  Bytes largest = gibibyte;
  Facts libraries = {{"gpu", "H100"}};
  BackendKind backend = BackendKind::nccl;
};

Results lone_log(const std::string& host, double busbw, const LoneRun& run = {}) {
  const bool is_nccl = run.backend == BackendKind::nccl;
  Results results{{{.state = RunState::complete,
                    .imported_from = host + ".log",
                    .hosts = {host},
                    .libraries = run.libraries}}};
  for (Bytes bytes = mebibyte; bytes <= run.largest; bytes *= 4) {
    results.records.push_back(
        {.op = run.op,
         .backend = run.backend,
         .memory = is_nccl ? MemoryKind::cuda : MemoryKind::host,
         .ranks = run.ranks,
         .nodes = 1,
         .bytes = bytes,
         .time_us = 20 + static_cast<double>(bytes) * bus_factor(run.op, run.ranks) / busbw / 1e3,
         .method = RecordMethod{.tool = is_nccl ? "nccl-tests" : "osu"}});
  }
  return results;
}

Results fleet_of(const std::vector<double>& busbw, const LoneRun& run = {}, int first = 0) {
  Results results;
  for (const double one : busbw) append(results, lone_log(host_name(first++), one, run));
  return results;
}

Assessment assess_both(Results results, Results more) {
  append(results, std::move(more));
  return assess(results);
}

TEST(Fleet, NamesTheSlowHostAndClearsTheRest) {
  const Assessment assessment = assess(fleet_of({470, 475, 236, 472}));
  ASSERT_THAT(keys_of(assessment), ElementsAre("host h2 both slow"));
  const Fault& fault = assessment.faults[0];
  EXPECT_NEAR(fault.measured.value() / fault.expected.value(), 0.5, 0.01);
  EXPECT_EQ(fault.layer, Layer::gpu_local);
  EXPECT_EQ(fault.action, Action::drain);
  EXPECT_THAT(assessment.decisions.cleared, ElementsAre("h0", "h1", "h3"));
  EXPECT_THAT(assess(fleet_of({470, 380, 475})).decisions.excluded, ElementsAre("h1"));
}

TEST(Fleet, PassesIfItAgreesAndSaysThatNoNetworkWasTested) {
  Results results = fleet_of({470, 475, 460});
  const Assessment assessment = assess(results);
  EXPECT_EQ(assessment.decisions.verdict, Verdict::pass);
  EXPECT_EQ(the_only<reason::HostsRanAlone>(assessment).judged.size(), 3);
  EXPECT_FALSE(shows<reason::NoLinksBeneath>(assessment));
  const Assessment of_nics = assess(results, {.expected_GBps = 50});
  EXPECT_EQ(of_nics.decisions.verdict, Verdict::unknown);
  EXPECT_THAT(of_nics.decisions.cleared, IsEmpty());
  EXPECT_EQ(assess(fleet_of({470})).decisions.verdict, Verdict::unknown);
}

TEST(Fleet, DoesNotVouchForTheNetworkOfOtherInputs) {
  Results job = lone_log("h0", 5, {.ranks = 24});
  job.provenance[0].hosts = {"h0", "h1", "h2"};
  for (Record& record : job.records) record.nodes = 3;
  const Results fleet = fleet_of({470, 475, 460, 470});
  EXPECT_FALSE(the_gap<reason::NoPairs>(assess_both(fleet, job)).has_collectives);
  const Results pairs = matrix_of(3, [](int, int) { return 48; });
  EXPECT_THAT(assess_both(fleet, pairs).decisions.uncleared, ElementsAre("h3"));
  EXPECT_THAT(assess_both(fleet_of({470, 200, 470}), pairs).decisions.excluded, ElementsAre("h1"));
}

TEST(Fleet, TheFasterHostsSetTheStandardEvenIfMostAreSlow) {
  std::vector<double> rates(16, 340);
  rates[3] = rates[7] = rates[9] = 470;
  const Assessment assessment = assess(fleet_of(rates));
  EXPECT_THAT(assessment.decisions.cleared, ElementsAre("h3", "h7", "h9"));
  ASSERT_EQ(assessment.decisions.excluded.size(), 13);
  EXPECT_EQ(assessment.faults[0].action, Action::confirm_first);
  EXPECT_EQ(assess(fleet_of({470, 330, 472, 332, 468, 329})).faults.size(), 3);
}

TEST(Fleet, OneFastHostSetsNoStandard) {
  const Assessment lucky = assess(fleet_of({400, 402, 490, 398}));
  EXPECT_EQ(lucky.decisions.verdict, Verdict::pass);
  EXPECT_THAT(the_only<warning::FasterThanFleet>(lucky).hosts, ElementsAre("h2"));
  for (const Results& results : {fleet_of({470, 235, 236, 234}), fleet_of({470, 380})}) {
    const Assessment assessment = assess(results);
    EXPECT_THAT(assessment.faults, IsEmpty());
    EXPECT_THAT(the_gap<reason::FleetOpen>(assessment).faster, ElementsAre("h0"));
  }
}

TEST(Fleet, ComparesOnlyLikeWithLike) {
  const Results fast = fleet_of({470, 472, 468});
  for (const LoneRun& other : {LoneRun{.op = Operation::alltoall}, LoneRun{.ranks = 4},
                               LoneRun{.libraries = {{"gpu", "A100"}}}}) {
    EXPECT_EQ(assess_both(fast, fleet_of({230, 232}, other, 3)).decisions.verdict, Verdict::pass);
    const Assessment alone = assess_both(fast, fleet_of({230}, other, 3));
    EXPECT_EQ(the_gap<reason::FleetOpen>(alone).kind, FleetGap::no_peer);
    EXPECT_THAT(alone.decisions.uncleared, ElementsAre("h3"));
  }
  const LoneRun shorter{.largest = 16 * mebibyte};
  EXPECT_EQ(assess_both(fast, lone_log("h3", 470, shorter)).decisions.verdict, Verdict::pass);
  EXPECT_THAT(assess_both(fast, lone_log("h3", 230, shorter)).decisions.excluded,
              ElementsAre("h3"));
}

TEST(Fleet, WhatCannotBeJudgedRulesOutAPass) {
  const auto gap_beside = [](const Results& fleet, const Results& more) {
    const Assessment assessment = assess_both(fleet, more);
    EXPECT_THAT(assessment.faults, IsEmpty());
    return the_gap<reason::FleetOpen>(assessment).kind;
  };
  const Results fast = fleet_of({470, 472, 468});
  EXPECT_EQ(gap_beside(fast, lone_log("h3", 470, {.largest = mebibyte})), FleetGap::small_sizes);
  EXPECT_EQ(gap_beside(fast, lone_log("h1", 200)), FleetGap::unsteady);
  Results blip = lone_log("h3", 470);
  blip.records.back().time_us = 3 * blip.records.back().time_us.value();
  EXPECT_EQ(gap_beside(fast, blip), FleetGap::unsteady);
  EXPECT_EQ(gap_beside(fleet_of({470, 450, 430, 410, 490}), lone_log("h5", 360)),
            FleetGap::scattered);
  EXPECT_EQ(gap_beside(fleet_of({9, 9, 9}, {.backend = BackendKind::mpi}),
                       lone_log("h3", 9, {.largest = 4 * mebibyte, .backend = BackendKind::mpi})),
            FleetGap::stops_short);
  EXPECT_EQ(gap_beside(fast, lone_log("h3", 9, {.backend = BackendKind::mpi})), FleetGap::no_peer);
  EXPECT_NO_THROW(the_gap<reason::NamelessHost>(assess_both(fast, lone_log("localhost", 200))));
}

TEST(Fleet, DrainsNoHostThatMayHaveRunUnderOtherConditions) {
  const auto doubt_of = [](const Assessment& assessment) {
    EXPECT_EQ(assessment.faults.at(0).action, Action::confirm_first);
    return the_only<alternative::UnlikeConditions>(assessment).kind;
  };
  EXPECT_EQ(doubt_of(assess_both(
                fleet_of({470, 472}),
                lone_log("h2", 360, {.libraries = {{"gpu", "H100"}, {"nccl", "2.16.2"}}}))),
            FleetDoubt::other_software);
  const Results slow = fleet_of({470, 472, 230});
  const LoneRun other{.op = Operation::allgather};
  EXPECT_EQ(doubt_of(assess_both(slow, fleet_of({360, 360, 360}, other))),
            FleetDoubt::fast_in_other_tests);
  const Assessment in_both = assess_both(slow, fleet_of({360, 360, 180}, other));
  ASSERT_EQ(in_both.faults.size(), 1);
  EXPECT_EQ(in_both.faults[0].action, Action::drain);
}

TEST(Fleet, HealthyFleetsPassAndASlowHostAmongThemIsFound) {
  std::mt19937 random(29);
  for (std::size_t trial = 0; trial < 60; ++trial) {
    std::normal_distribution<double> rate(470, 470 * 0.01 * static_cast<double>(1 + trial % 3));
    std::vector<double> rates(3 + trial);
    for (double& one : rates) one = rate(random);
    EXPECT_EQ(assess(fleet_of(rates)).decisions.verdict, Verdict::pass) << trial;
    rates[1] /= 2;
    EXPECT_THAT(assess(fleet_of(rates)).decisions.excluded, ElementsAre("h1")) << trial;
  }
}

// One test of nvbandwidth on four GPUs.
std::string copy_test(const std::string& name, const std::string& rates) {
  return fmt::format("Running {}.\nmemcpy CE bandwidth (GB/s)\n 0 1 2 3\n 0 {}\nSUM\n", name,
                     rates);
}

Results copy_log(const std::string& host, const std::string& tests, const char* model = "H100") {
  return read_log(fmt::format("nvbandwidth Version: v0.8\n{}\nDevice 0: {} (00000000:1a:00)\n{}",
                              host, model, tests));
}

TEST(GpuCopies, AnUnevenShareIsNoFaultOfAGpuThatIsFastAlone) {
  const std::string between_gpus =
      copy_test("device_to_device_memcpy_read_ce",
                "N/A 390 390 390\n 1 390 N/A 390 390\n 2 390 390 N/A 390\n 3 390 390 390 N/A");
  for (const auto& [alone, together] :
       {std::pair{"device_to_host_memcpy_ce", "all_to_host_bidirectional_memcpy_sm"},
        std::pair{"host_to_device_memcpy_ce", "host_to_all_memcpy_ce"}}) {
    const std::string uneven = copy_test(together, "33 19 39 34") + between_gpus;
    EXPECT_EQ(assess(copy_log("h0", copy_test(alone, "54 54 54 54") + uneven)).decisions.verdict,
              Verdict::pass);
    const Assessment slow = assess(copy_log("h0", copy_test(alone, "54 27 54 54") + uneven));
    EXPECT_EQ(the_only<pattern::SlowCopies>(slow).endpoint, "h0:1");
    EXPECT_NEAR(slow.faults.at(0).measured.value(), 27, 0.01);
    const Assessment open = assess(copy_log("h0", uneven));
    EXPECT_THAT(open.faults, IsEmpty());
    EXPECT_THAT(the_gap<reason::SlowOnlyInCompany>(open).endpoints, ElementsAre("h0:1"));
  }
}

TEST(GpuCopies, AHostWhoseGpusGetLessTogetherIsAtFault) {
  Results results;
  for (int host = 0; host < 3; ++host) {
    append(results,
           copy_log(host_name(host), copy_test("device_to_host_memcpy_ce", "54 54 54 54") +
                                         copy_test("all_to_host_memcpy_ce",
                                                   host == 1 ? "15 16 14 15" : "33 19 39 34")));
  }
  EXPECT_THAT(assess(results).decisions.excluded, ElementsAre("h1"));
}

TEST(GpuCopies, AreHeldAgainstTheFasterHostsOfTheSameModel) {
  const auto excluded_with = [](const char* model) {
    Results results;
    for (int host = 0; host < 5; ++host) {
      append(results, copy_log(host_name(host),
                               copy_test("host_to_device_memcpy_ce",
                                         host < 2 ? "54 54 54 54" : "26 26 26 26"),
                               host < 2 ? "H100" : model));
    }
    return assess(results).decisions.excluded;
  };
  EXPECT_THAT(excluded_with("H100"), ElementsAre("h2", "h3", "h4"));
  EXPECT_THAT(excluded_with("A100"), IsEmpty());
}

}  // namespace
}  // namespace commgauge::testing
