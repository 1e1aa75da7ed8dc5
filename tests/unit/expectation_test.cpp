// --expect and --expect-across, and which hosts a verdict clears.
#include "report/verdict.hpp"
#include "support/checked.hpp"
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
         .tool = "nccl-tests"});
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
  return diagnose(results, {.expected_GBps = GBps, .nics = nics}).verdict;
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

TEST(Expectation, AllowsForWhatAnOperationCanReach) {
  EXPECT_EQ(verdict_at(50, nccl_pairs(Operation::sendrecv, 2, 39)), Verdict::pass);
  EXPECT_EQ(verdict_at(50, nccl_pairs(Operation::sendrecv, 2, 25)), Verdict::fail);
}

TEST(Expectation, JudgesALogOfManyNodes) {
  const Diagnosis healthy =
      diagnose(nccl_sweep(Operation::allreduce, 4, 32, 370), {.expected_GBps = 50, .nics = 8});
  EXPECT_EQ(healthy.verdict, Verdict::pass);
  EXPECT_THAT(covered_as(CoverageStatus::partial, healthy.coverage),
              HasSubstr("No pair was measured"));
  const Results half = nccl_sweep(Operation::allreduce, 4, 32, 185);
  EXPECT_EQ(verdict_at(50, half, 8), Verdict::fail);
  EXPECT_THAT(diagnose(half, {.expected_GBps = 50}).unknowns, Contains(HasSubstr("give --nics")));
  EXPECT_THAT(diagnose(nccl_sweep(Operation::allreduce, 4, 32, 370, 4 * mebibyte),
                       {.expected_GBps = 50, .nics = 8})
                  .unknowns,
              Contains(HasSubstr("still rises at 4 MiB")));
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

TEST(Expectation, TheLoadLeavesOutSlowHostsButNotThoseBehindASlowUplink) {
  const DiagnoseOptions options{.topology = {{"h0", "b"}, {"h1", "a"}, {"h2", "b"}, {"h3", "a"}}};
  Diagnosis diagnosis{
      .findings = {{.kind = FindingKind::group, .hosts = {"h0", "h2"}}, {.hosts = {"h3"}}},
      .healthy_hosts = {"h1"},
      .excluded_hosts = {"h0", "h2", "h3"}};
  EXPECT_THAT(hosts_by_switch(diagnosis, options), ElementsAre("h1", "h0", "h2"));
  diagnosis.findings.push_back({.hosts = {"h1"}});
  EXPECT_THAT(hosts_by_switch(diagnosis, options), IsEmpty());
}

TEST(Expectation, FarBelowTheFiguresItSuggestsAWrongUnit) {
  const Results results = matrix_of(4, [](int, int) { return 48; });
  EXPECT_THAT(diagnose(results, {.expected_GBps = 50.0 / 8}).warnings,
              ElementsAre(HasSubstr("unit")));
  EXPECT_THAT(diagnose(results, {.expected_GBps = 50}).warnings, IsEmpty());
}

TEST(Expectation, IsKeptInTheResultFileUnlessAFlagOverridesIt) {
  std::mt19937 random(5);
  Results results = healthy_check(4, 0.005, random);
  results.provenance[0].criteria = {1, 0.5, {{"h0", "a"}, {"h1", "a"}, {"h2", "b"}, {"h3", "b"}}};
  std::stringstream file;
  write_result_file(file, results);
  const Results read = read_result_file(file, "saved");
  EXPECT_TRUE(read.provenance == results.provenance);
  const Diagnosis diagnosis = diagnose(read);
  EXPECT_EQ(diagnosis.verdict, Verdict::fail);
  EXPECT_EQ(diagnosis.switches.size(), 2);
  EXPECT_THAT(diagnosis.healthy_hosts, IsEmpty());
  EXPECT_THAT(diagnose(read, {.expected_GBps = 0.1, .expected_across_GBps = 0.1}).findings,
              IsEmpty());
}

TEST(Expectation, IsRecoveredFromTheCommandInAFileOfTheFirstRelease) {
  std::ostringstream text;
  text << std::ifstream(COMMGAUGE_SOURCE "/tests/cases/noisy-short-run.json").rdbuf();
  for (const char* flag : {R"("--expect", "4Gb/s")", R"("--expect=4Gb/s")"}) {
    const Results results = read_log(replaced(text.str(), R"("--quiet")", flag));
    EXPECT_THAT(diagnose(results).findings.at(0).summary, HasSubstr("slower than its line rate"));
  }
}

TEST(Expectation, AcrossSwitchesNeedsEveryHostToHaveSentAtOnce) {
  Results results = matrix_of(8, [](int s, int d) { return s / 4 == d / 4 ? 10 : 9; });
  const auto verdict = [&](double GBps) {
    return diagnose(results, {.expected_across_GBps = GBps}).verdict;
  };
  EXPECT_EQ(verdict(10), Verdict::unknown);
  EXPECT_EQ(verdict(20), Verdict::fail);
  results.records.push_back({.op = Operation::multipair,
                             .ranks = 8,
                             .bytes = 1'000'000,
                             .time_us = 400,
                             .phase = CheckPhase::loaded});
  EXPECT_EQ(verdict(10), Verdict::fail);
  EXPECT_EQ(verdict(2.5), Verdict::pass);
}

Diagnosis with_slow_endpoint(const std::string& slow, const std::string& suffix = "") {
  Results results = matrix_of(5, [](int s, int) { return s == 1 ? 2 : 10; });
  for (Record& record : results.records) {
    for (Label* name : {&record.src, &record.dst})
      *name = (*name == "h1" ? slow : name->str()) + suffix;
  }
  return diagnose(results);
}

TEST(Hosts, OnlyAHostsOwnNameIsExcluded) {
  for (const char* suffix : {":mlx5_3", ":mlx5_3:1", ":3"}) {
    const Diagnosis diagnosis = with_slow_endpoint("gpu037", suffix);
    EXPECT_EQ(exclude_flag(diagnosis), "--exclude=gpu037");
    EXPECT_THAT(diagnosis.healthy_hosts, ElementsAre("h0", "h2", "h3", "h4"));
  }
  for (const char* name : {"h0,h2", "h[2-3]", "rack/h1", "rank-1", "fe80::1"}) {
    EXPECT_EQ(exclude_flag(with_slow_endpoint(name)), "");
    EXPECT_THAT(exclude_caveat(with_slow_endpoint(name)), HasSubstr(name));
  }
}

TEST(Hosts, ARunThatStalledInAPairBlamesNeitherEndAndClearsNobody) {
  Results results = matrix_of(5, [](int s, int d) { return s == 1 && d == 2 ? 0 : 10; });
  results.provenance = {{.state = RunState::timeout, .hosts = {"h0", "h1", "h2", "h3", "h4"}}};
  results.records.push_back({.op = Operation::bandwidth,
                             .status = Status::timeout,
                             .ranks = 2,
                             .src = "h1",
                             .dst = "h2",
                             .concurrent = 2});
  const Diagnosis diagnosis = diagnose(results);
  EXPECT_EQ(diagnosis.verdict, Verdict::fail);
  EXPECT_THAT(diagnosis.excluded_hosts, IsEmpty());
  EXPECT_THAT(diagnosis.healthy_hosts, IsEmpty());
}

TEST(Hosts, LossIsPutDownToTheHostThatItIsOnTheWayTo) {
  const auto warnings = [](const std::array<int, 4>& retransmitted,
                           const std::array<int, 4>& out_of_order) {
    std::mt19937 random(6);
    Results results = healthy_check(4, 0.005, random);
    for (std::size_t i = 0; i < 4; ++i) {
      results.provenance[0].ranks[i].counters = {
          {"tcp sent", "20000"},
          {"tcp retransmitted", fmt::to_string(retransmitted.at(i))},
          {"tcp received out of order", fmt::to_string(out_of_order.at(i))}};
    }
    return diagnose(results).warnings;
  };
  const auto towards_h2 = ElementsAre(AllOf(HasSubstr("on the way to h2"), Not(HasSubstr("h0"))));
  EXPECT_THAT(warnings({200, 180, 90, 220}, {0, 3, 900, 0}), towards_h2);
  EXPECT_THAT(warnings({200, 180, 5, 220}, {}), towards_h2);
  EXPECT_THAT(warnings({12, 15, 0, 14}, {0, 0, 20, 0}), IsEmpty());
  EXPECT_THAT(warnings({0, 1, 600, 0}, {300, 300, 0, 300}), ElementsAre(HasSubstr("lost: h2 600")));
  EXPECT_THAT(warnings({200, 180, 190, 220}, {300, 300, 300, 300}),
              ElementsAre(HasSubstr("lost: h3 220")));
}

}  // namespace
}  // namespace commgauge::testing
