// --expect and --expect-across, and which hosts a verdict clears.
#include "host/hardware.hpp"
#include "support/checked.hpp"
#include "support/facts.hpp"
#include "support/gpu_host.hpp"
#include "support/logs.hpp"

namespace commgauge::testing {
namespace {

// A log of NCCL on `nodes` hosts, whose largest sizes reach this bus bandwidth.
Results nccl_sweep(Operation op, int nodes, int ranks, double busbw, Bytes largest = gibibyte) {
  Results results{{{.state = RunState::complete, .imported_from = "job.out"}}};
  for (int host = 0; host < nodes; ++host) results.provenance[0].hosts.push_back(host_name(host));
  for (Bytes bytes = kibibyte; bytes <= largest; bytes *= 4) {
    results.records.push_back(
        {.op = op,
         .backend = BackendKind::nccl,
         .memory = MemoryKind::cuda,
         .ranks = ranks,
         .nodes = nodes,
         .bytes = bytes,
         .time_us = 30 + static_cast<double>(bytes) * bus_factor(op, ranks) / busbw / 1e3,
         .method = RecordMethod{.tool = "nccl-tests"}});
  }
  return results;
}

Results nccl_pairs(Operation op, int ranks, double busbw) {
  Results results;
  for (int i = 0; i < 16; ++i) {
    if (i / 4 >= i % 4) continue;
    for (Record record : nccl_sweep(op, 2, ranks, busbw).records) {
      std::tie(record.src, record.dst) = std::pair{host_name(i / 4), host_name(i % 4)};
      results.records.push_back(record);
    }
  }
  return results;
}

Verdict verdict_at(double GBps, const Results& results, std::optional<int> nics = {}) {
  return assess(results, {.expected_GBps = GBps, .nics = nics}).decisions.verdict;
}

TEST(Expectation, IsHeldAgainstTheTrafficOfOneNic) {
  // Half of this all-to-all stays inside the hosts.
  Results results = nccl_pairs(Operation::alltoall, 16, 92);
  EXPECT_EQ(verdict_at(50, results), Verdict::pass);
  EXPECT_EQ(verdict_at(100, results), Verdict::unknown);
  EXPECT_EQ(verdict_at(100, results, 8), Verdict::fail);
  EXPECT_EQ(verdict_at(100, results, 4), Verdict::pass);
  append(results, nccl_pairs(Operation::sendrecv, 2, 39));
  EXPECT_EQ(verdict_at(100, results), Verdict::fail);
}

TEST(Expectation, ATestThatCannotFillALinkCastsNoDoubtOnPairsThatDo) {
  const auto with_sweep = [](int hosts, double busbw, Bytes largest) {
    Results results = nccl_pairs(Operation::allreduce, 2, 48);
    append(results, nccl_sweep(Operation::allreduce, hosts, hosts, busbw, largest));
    return results;
  };
  EXPECT_EQ(verdict_at(50, with_sweep(4, 48, 4 * kibibyte)), Verdict::pass);
  EXPECT_EQ(verdict_at(50, with_sweep(4, 10, gibibyte)), Verdict::fail);
  // No pair vouches for the fifth host.
  EXPECT_EQ(verdict_at(50, with_sweep(5, 48, 4 * kibibyte)), Verdict::unknown);
}

TEST(Expectation, AllowsForWhatAnOperationCanReach) {
  EXPECT_EQ(verdict_at(50, nccl_pairs(Operation::sendrecv, 2, 39)), Verdict::pass);
  EXPECT_EQ(verdict_at(50, nccl_pairs(Operation::sendrecv, 2, 25)), Verdict::fail);
}

TEST(Expectation, JudgesALogOfManyNodes) {
  const Assessment healthy =
      assess(nccl_sweep(Operation::allreduce, 4, 32, 370), {.expected_GBps = 50, .nics = 8});
  EXPECT_EQ(healthy.decisions.verdict, Verdict::pass);
  EXPECT_TRUE(the_only<reason::NoPairs>(healthy).has_collectives);
  const Results half = nccl_sweep(Operation::allreduce, 4, 32, 185);
  EXPECT_EQ(verdict_at(50, half, 8), Verdict::fail);
  const auto limit_of = [](const Assessment& assessment) {
    EXPECT_EQ(assessment.decisions.verdict, Verdict::unknown);
    return the_only<reason::LineRateOpen>(assessment).tests.at(0).limit;
  };
  EXPECT_EQ(limit_of(assess(half, {.expected_GBps = 50})), NicRate::Limit::unknown_nics);
  EXPECT_EQ(limit_of(assess(nccl_sweep(Operation::allreduce, 4, 32, 370, 4 * mebibyte),
                            {.expected_GBps = 50, .nics = 8})),
            NicRate::Limit::small_sizes);
  EXPECT_EQ(verdict_at(50, nccl_sweep(Operation::allreduce, 1, 8, 450)), Verdict::unknown);
}

TEST(Expectation, OneGoodTestExcusesNoOther) {
  const auto verdict_beside = [](Operation op, double busbw) {
    Results results = nccl_sweep(Operation::allreduce, 4, 4, 48);
    append(results, nccl_sweep(op, 4, 4, busbw));
    return verdict_at(50, results);
  };
  EXPECT_EQ(verdict_beside(Operation::allreduce, 30), Verdict::fail);
  EXPECT_EQ(verdict_beside(Operation::allgather, 30), Verdict::fail);
  EXPECT_EQ(verdict_beside(Operation::alltoall, 30), Verdict::pass);
  EXPECT_EQ(verdict_beside(Operation::alltoall, 10), Verdict::fail);
}

TEST(Expectation, ARingThatLagsOnLinksThatAnotherFillsIsAWarning) {
  const auto beside = [](double allreduce, Operation op, double busbw) {
    Results results = nccl_sweep(Operation::allreduce, 4, 32, allreduce);
    append(results, nccl_sweep(op, 4, 32, busbw));
    return results;
  };
  const DiagnoseOptions options{.expected_GBps = 50, .nics = 8};
  Results pairs = nccl_pairs(Operation::allreduce, 16, 243);
  append(pairs, nccl_pairs(Operation::reduce_scatter, 16, 370));
  for (const Results& results : {beside(243, Operation::allgather, 370), pairs}) {
    const Assessment assessment = assess(results, options);
    EXPECT_EQ(assessment.decisions.verdict, Verdict::pass);
    const auto lagging = the_only<warning::LaggingOperation>(assessment);
    EXPECT_EQ(lagging.test.op, Operation::allreduce);
    EXPECT_NEAR(lagging.share, 0.61, 0.01);
  }
  // A sendrecv shows one NIC of the eight.
  EXPECT_EQ(verdict_at(50, beside(243, Operation::sendrecv, 49), 8), Verdict::fail);
  EXPECT_EQ(verdict_at(50, beside(100, Operation::allgather, 370), 8), Verdict::fail);
  Results at_times = beside(243, Operation::allgather, 370);
  append(at_times, nccl_sweep(Operation::allreduce, 4, 32, 370));
  EXPECT_EQ(verdict_at(50, at_times, 8), Verdict::fail);
}

// Six hosts, of which h2 reaches this share of what the rest do.
Results cluster_with_straggler(double GBps, double share) {
  return matrix_of(6, [&](int s, int d) { return s == 2 || d == 2 ? share * GBps : GBps; });
}

TEST(Expectation, AClusterFarUnderItsLineRateBlamesNoHostThatIsSomewhatSlower) {
  const Results results = cluster_with_straggler(13, 0.75);
  const Assessment assessment = assess(results, {.expected_GBps = 50});
  EXPECT_EQ(assessment.faults.size(), 1);
  EXPECT_TRUE(shows<pattern::BelowLineRate>(assessment));
  EXPECT_THAT(assessment.decisions.excluded, IsEmpty());
  EXPECT_THAT(assessment.decisions.cleared, IsEmpty());
  EXPECT_THAT(the_only<warning::SlowerInSlowCluster>(assessment).hosts, ElementsAre("h2"));
  EXPECT_GT(assessment.sensitivity.endpoint.value(), 0.6);
  EXPECT_THAT(assess(results, {.expected_GBps = 14}).decisions.excluded, ElementsAre("h2"));
}

TEST(Expectation, ASlowClusterExcusesNoHostThatIsFarWorse) {
  const auto excluded_in = [](const Results& results) {
    const Assessment assessment = assess(results, {.expected_GBps = 50});
    EXPECT_TRUE(shows<pattern::BelowLineRate>(assessment));
    return assessment.decisions.excluded;
  };
  EXPECT_THAT(excluded_in(cluster_with_straggler(13, 0.2)), ElementsAre("h2"));
  EXPECT_THAT(excluded_in(cluster_with_straggler(37, 0.85)), IsEmpty());
  EXPECT_THAT(excluded_in(cluster_with_straggler(37, 0.6)), ElementsAre("h2"));
  for (const Status status : {Status::timeout, Status::corrupt}) {
    Results results = cluster_with_straggler(13, 1);
    for (Record& record : results.records) {
      if (!touches(record, "h2")) continue;
      record.status = status;
      clear_time(record);
    }
    EXPECT_THAT(excluded_in(results), ElementsAre("h2"));
  }
  // In host memory the others do fill their links.
  Results results = cluster_with_straggler(48, 0.75);
  append(results, nccl_pairs(Operation::sendrecv, 2, 13));
  EXPECT_THAT(excluded_in(results), ElementsAre("h2"));
}

TEST(Expectation, TheRateOfThePortsExcusesAHostOnlyIfTheClusterFails) {
  const Folder folder;
  const Hardware hardware = read_hardware(GpuHost(folder, "h", 2).sysfs());
  const auto assess_at = [&](double GBps) {
    Results results = cluster_with_straggler(GBps, 0.75);
    Provenance& run = results.provenance.emplace_back(Provenance{.state = RunState::complete});
    for (int host = 0; host < 6; ++host) {
      run.hosts.push_back(host_name(host));
      run.ranks.push_back({.host = host_name(host),
                           .hardware = hardware,
                           .routes = {{.transport = "RDMA", .nics = {"mlx5_0"}}}});
    }
    return assess(results);
  };
  const Assessment slow = assess_at(6);
  EXPECT_TRUE(shows<pattern::BelowPortRate>(slow));
  EXPECT_THAT(slow.decisions.excluded, IsEmpty());
  EXPECT_THAT(assess_at(16).decisions.excluded, ElementsAre("h2"));
}

TEST(Expectation, TheLoadLeavesOutSlowHostsButNotThoseBehindASlowUplink) {
  const DiagnoseOptions options{.topology = {{"h0", "b"}, {"h1", "a"}, {"h2", "b"}, {"h3", "a"}}};
  Assessment assessment{
      .faults = {{.kind = FindingKind::group, .hosts = {"h0", "h2"}}, {.hosts = {"h3"}}},
      .decisions = {.cleared = {"h1"}, .excluded = {"h0", "h2", "h3"}}};
  EXPECT_THAT(hosts_by_switch(assessment, options), ElementsAre("h1", "h0", "h2"));
  assessment.faults.push_back({.hosts = {"h1"}});
  EXPECT_THAT(hosts_by_switch(assessment, options), IsEmpty());
}

TEST(Expectation, FarBelowTheFiguresItSuggestsAWrongUnit) {
  const Results results = matrix_of(4, [](int, int) { return 48; });
  EXPECT_TRUE(shows<warning::FarAboveLineRate>(assess(results, {.expected_GBps = 50.0 / 8})));
  EXPECT_THAT(assess(results, {.expected_GBps = 50}).warnings, IsEmpty());
}

TEST(Expectation, IsKeptInTheResultFileUnlessAFlagOverridesIt) {
  std::mt19937 random(5);
  Results results = healthy_check(4, 0.005, random);
  results.provenance[0].criteria = {1, 0.5, {{"h0", "a"}, {"h1", "a"}, {"h2", "b"}, {"h3", "b"}}};
  std::stringstream file;
  write_result_file(file, results);
  const Results read = read_result_file(file, "saved");
  EXPECT_TRUE(read.provenance == results.provenance);
  const Assessment assessment = assess(read);
  EXPECT_EQ(assessment.decisions.verdict, Verdict::fail);
  EXPECT_EQ(assessment.switches.size(), 2);
  EXPECT_THAT(assessment.decisions.cleared, IsEmpty());
  EXPECT_THAT(assess(read, {.expected_GBps = 0.1, .expected_across_GBps = 0.1}).faults, IsEmpty());
}

TEST(Expectation, IsRecoveredFromTheCommandInAFileOfTheFirstRelease) {
  std::ostringstream text;
  text << std::ifstream(COMMGAUGE_SOURCE "/tests/cases/noisy-short-run.json").rdbuf();
  for (const char* flag : {R"("--expect", "4Gb/s")", R"("--expect=4Gb/s")"}) {
    const Results results = read_log(replaced(text.str(), R"("--quiet")", flag));
    EXPECT_TRUE(shows<pattern::BelowLineRate>(assess(results)));
  }
}

TEST(Expectation, AcrossSwitchesNeedsEveryHostToHaveSentAtOnce) {
  Results results = matrix_of(8, [](int s, int d) { return s / 4 == d / 4 ? 10 : 9; });
  const auto verdict = [&](double GBps) {
    return assess(results, {.expected_across_GBps = GBps}).decisions.verdict;
  };
  EXPECT_EQ(verdict(10), Verdict::unknown);
  EXPECT_EQ(verdict(20), Verdict::fail);
  results.records.push_back({.op = Operation::multipair,
                             .phase = CheckPhase::loaded,
                             .ranks = 8,
                             .bytes = 1'000'000,
                             .time_us = 400});
  EXPECT_EQ(verdict(10), Verdict::fail);
  EXPECT_EQ(verdict(2.5), Verdict::pass);
  EXPECT_TRUE(shows<reason::RateUnderLoad>(assess(results, {.expected_across_GBps = 10})));
}

TEST(Expectation, AcrossSwitchesHoldsWhateverTheTestIsCalled) {
  Results results = matrix_of(8, [](int, int) { return 12; });
  for (const char* label : {"", "RDMA write"}) {
    for (Record& record : results.records) record.method.edit()->test = label;
    const Assessment assessment = assess(results, {.expected_across_GBps = 50});
    EXPECT_TRUE(shows<pattern::WeakAcrossSwitches>(assessment)) << label;
    EXPECT_NEAR(assessment.faults.at(0).measured.value(), 12, 1e-3) << label;
    EXPECT_NEAR(the_only<reason::RateWithoutLoad>(assessment).share, 0.24, 1e-3) << label;
    EXPECT_FALSE(shows<reason::RateUnderLoad>(assessment)) << label;
  }
}

TEST(Expectation, AcrossSwitchesIsNotHeldAgainstATestThatIsSlowByNature) {
  const auto labelled = [](const char* label, double GBps) {
    Results results = matrix_of(8, [&](int, int) { return GBps; });
    for (Record& record : results.records) record.method.edit()->test = label;
    return results;
  };
  for (const char* faster : {"", "RDMA write"}) {
    Results results = labelled("RDMA read", 12);
    append(results, labelled(faster, 49));
    EXPECT_THAT(assess(results, {.expected_across_GBps = 50}).faults, IsEmpty()) << faster;
  }
  EXPECT_THAT(assess(nccl_pairs(Operation::sendrecv, 2, 39), {.expected_across_GBps = 50}).faults,
              IsEmpty());
}

TEST(Hosts, AHintIsNoReasonToSpareAHost) {
  const Assessment assessment = assess(case_file("slow-without-gpudirect.json"));
  ASSERT_EQ(assessment.faults.size(), 1);
  EXPECT_THAT(assessment.faults[0].hints, Not(IsEmpty()));
  EXPECT_EQ(assessment.faults[0].action, Action::drain);
}

TEST(Hosts, ARunThatStalledInAPairBlamesNeitherEndAndClearsNobody) {
  Results results = matrix_of(5, [](int s, int d) { return s == 1 && d == 2 ? 0 : 10; });
  results.provenance = {{.state = RunState::timeout, .hosts = {"h0", "h1", "h2", "h3", "h4"}}};
  results.records.push_back({.op = Operation::bandwidth,
                             .status = Status::timeout,
                             .ranks = 2,
                             .src = "h1",
                             .dst = "h2",
                             .method = RecordMethod{.concurrent = 2}});
  const Assessment assessment = assess(results);
  EXPECT_EQ(assessment.decisions.verdict, Verdict::fail);
  EXPECT_THAT(assessment.decisions.excluded, IsEmpty());
  EXPECT_THAT(assessment.decisions.cleared, IsEmpty());
}

TEST(Hosts, LossIsPutDownToTheHostThatItIsOnTheWayTo) {
  const auto with_counters = [](const std::array<int, 4>& retransmitted,
                                const std::array<int, 4>& out_of_order) {
    std::mt19937 random(6);
    Results results = healthy_check(4, 0.005, random);
    for (std::size_t i = 0; i < 4; ++i) {
      results.provenance[0].ranks[i].counters = {
          {"tcp sent", "20000"},
          {"tcp retransmitted", fmt::to_string(retransmitted.at(i))},
          {"tcp received out of order", fmt::to_string(out_of_order.at(i))}};
    }
    return assess(results);
  };
  EXPECT_THAT(keys_of(with_counters({200, 180, 90, 220}, {0, 3, 900, 0})),
              ElementsAre("host h2 receive intermittent"));
  EXPECT_EQ(the_only<warning::LossTowardsHost>(with_counters({200, 180, 5, 220}, {})).host, "h2");
  EXPECT_THAT(with_counters({12, 15, 0, 14}, {0, 0, 20, 0}).warnings, IsEmpty());
  const auto worst_sender = [](const Assessment& assessment) {
    EXPECT_EQ(assessment.warnings.size(), 1);
    return the_only<warning::Retransmissions>(assessment).senders.at(0).host;
  };
  EXPECT_THAT(keys_of(with_counters({0, 1, 600, 0}, {300, 300, 0, 300})),
              ElementsAre("host h2 send intermittent"));
  EXPECT_EQ(worst_sender(with_counters({0, 1, 600, 0}, {})), "h2");
  EXPECT_EQ(worst_sender(with_counters({200, 180, 190, 220}, {300, 300, 300, 300})), "h3");
}

}  // namespace
}  // namespace commgauge::testing
