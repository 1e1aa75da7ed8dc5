#include "report/heat_map.hpp"
#include "report/verdict.hpp"
#include "support/matchers.hpp"
#include "support/synthetic.hpp"

namespace commgauge::testing {
namespace {

Results healthy(int hosts) {
  return matrix_of(hosts, [](int, int) { return 10; });
}

Results broken(int hosts, Status status, const std::function<bool(int, int)>& is_broken) {
  Results results = matrix_of(hosts, [&](int s, int d) { return is_broken(s, d) ? 0 : 10; });
  for (Record record : matrix_of(hosts, is_broken).records) {
    record.status = status;
    record.time_us.reset();
    results.records.push_back(record);
  }
  return results;
}

TEST(Verdict, MissingDataIsNeverAPass) {
  EXPECT_EQ(diagnose(healthy(8)).verdict, Verdict::pass);
  EXPECT_EQ(diagnose({}).verdict, Verdict::unknown);
  EXPECT_EQ(diagnose({.records = {link_record("a", "b", 10)}}).verdict, Verdict::unknown);
  EXPECT_EQ(diagnose(matrix_of(8, [](int s, int) { return s < 6 ? 10 : 0; })).verdict,
            Verdict::unknown);
  EXPECT_EQ(diagnose(broken(8, Status::skipped, [](int s, int d) { return s + d == 1; })).verdict,
            Verdict::unknown);

  Results results = healthy(8);
  results.provenance = {{.state = RunState::interrupted}};
  EXPECT_EQ(diagnose(results).verdict, Verdict::unknown);
  results.provenance = {{.state = RunState::complete, .hosts = {"h0", "never-measured"}}};
  EXPECT_THAT(diagnose(results).unknowns, ElementsAre(HasSubstr("never-measured")));
}

TEST(Verdict, TwoRanksOfOneBusyHostMayDifferSeveralfold) {
  const auto verdict = [](double back) {
    return diagnose({.records = {link_record("a:0", "a:1", 10), link_record("a:1", "a:0", back)}})
        .verdict;
  };
  EXPECT_EQ(verdict(3), Verdict::pass);
  EXPECT_EQ(verdict(0.5), Verdict::fail);
}

TEST(Verdict, AStarCannotClearItsHosts) {
  const Results star = matrix_of(6, [](int s, int d) { return s * d == 0 ? 10 : 0; });
  EXPECT_THAT(diagnose(star).unknowns, ElementsAre(HasSubstr("h1 with h2")));
  EXPECT_EQ(diagnose(star, {.expected_GBps = 11}).verdict, Verdict::pass);

  const Diagnosis slow_leaf = diagnose(matrix_of(6, [](int s, int d) {
    return s * d != 0 ? 0 : d == 3 ? 4 : 10;
  }));
  EXPECT_THAT(slow_leaf.findings.at(0).doubt,
              AllOf(HasSubstr("cannot tell"), HasSubstr("h1 to h3")));
}

TEST(Verdict, PartialAndUndirectedMatricesWork) {
  const auto speed = [](int s, int d) { return s == 4 || d == 4 ? 6 : s + 10 * d == 71 ? 3 : 10; };
  EXPECT_THAT(
      keys_of(diagnose(matrix_of(8, [&](int s, int d) { return s < d ? speed(s, d) : 0; }))),
      ElementsAre("host h4 both slow", "pair h1,h7 both slow"));
  EXPECT_EQ(diagnose(matrix_of(8, [](int s, int d) { return s < d ? 10 : 0; })).verdict,
            Verdict::pass);
  EXPECT_THAT(keys_of(diagnose(matrix_of(
                  32, [](int s, int d) { return (s + d) % 5 != 0 ? 0
                                                : s == 9         ? 6
                                                                 : 10; }))),
              ElementsAre("host h9 send slow"));
}

TEST(Verdict, SlowAllOverFailsOnlyAgainstAnExpectation) {
  const Diagnosis slow = diagnose(healthy(8), {.expected_GBps = 50});
  EXPECT_EQ(slow.verdict, Verdict::fail);
  EXPECT_THAT(slow.basis, HasSubstr("20%"));
  EXPECT_THAT(slow.excluded_hosts, IsEmpty());
  EXPECT_EQ(diagnose(healthy(8), {.expected_GBps = 11}).verdict, Verdict::pass);
}

TEST(Verdict, BrokenLinksGetTheFewestCauses) {
  const auto keys = [](int hosts, Status status, const std::function<bool(int, int)>& is_broken) {
    return keys_of(diagnose(broken(hosts, status, is_broken)));
  };
  EXPECT_THAT(keys(8, Status::timeout, [](int s, int d) { return s == 3 || d == 3; }),
              ElementsAre("host h3 both unreachable"));
  EXPECT_THAT(keys(8, Status::timeout, [](int s, int d) { return s * d == 3; }),
              ElementsAre("pair h1,h3 both unreachable"));
  EXPECT_THAT(keys(8, Status::timeout, [](int s, int d) { return (s < 3) != (d < 3); }),
              ElementsAre("group h0,h1,h2 both unreachable"));
  EXPECT_THAT(keys(8, Status::corrupt, [](int, int d) { return d == 0; }),
              ElementsAre("host h0 receive corrupt"));
  EXPECT_THAT(keys(8, Status::corrupt, [](int s, int d) { return s == 2 && d == 5; }),
              ElementsAre("pair h2,h5 send corrupt"));
  EXPECT_THAT(
      keys(17, Status::failed,
           [](int s, int d) { return ((s == 3 || d == 3) && (s + d) % 2 == 0) || s * d == 10; }),
      ElementsAre("host h3 both intermittent", "pair h1,h10 both unreachable",
                  "pair h2,h5 both unreachable"));
}

TEST(Verdict, NeitherEndOfACorruptPairIsHealthy) {
  const Diagnosis diagnosis =
      diagnose(broken(8, Status::corrupt, [](int s, int d) { return s == 2 && d == 5; }));
  EXPECT_THAT(diagnosis.excluded_hosts, ElementsAre("h2", "h5"));

  Results results = broken(8, Status::failed, [](int s, int d) { return s == 2 && d != 5; });
  for (Record& record : results.records) {
    if (record.src == "h5" && record.dst == "h2") record.status = Status::corrupt;
  }
  EXPECT_THAT(diagnose(results).excluded_hosts, ElementsAre("h2", "h5"));
}

TEST(Verdict, NeitherEndOfAPairThatFailedOnceIsHealthy) {
  Results results = broken(8, Status::timeout, [](int s, int d) { return s == 2 && d == 5; });
  append(results, healthy(8));
  const Diagnosis diagnosis = diagnose(results);
  EXPECT_THAT(keys_of(diagnosis), ElementsAre("pair h2,h5 send intermittent"));
  EXPECT_THAT(diagnosis.excluded_hosts, ElementsAre("h2", "h5"));
}

TEST(Verdict, AnEndThatNoOtherPairClearsIsNotHealthy) {
  const Diagnosis diagnosis = diagnose(matrix_of(8, [](int s, int d) {
    return s != 3 ? 10 : d == 5 ? 4 : 0;
  }));
  ASSERT_THAT(keys_of(diagnosis), ElementsAre("pair h3,h5 send slow"));
  EXPECT_THAT(diagnosis.findings[0].doubt, HasSubstr("from h3; measuring h3 to h0 would"));
  EXPECT_THAT(diagnosis.excluded_hosts, ElementsAre("h3"));
}

TEST(Verdict, AnyNumberOfDeadHostsIsNamedExactly) {
  for (int dead = 1; dead <= 6; ++dead) {
    const auto keys = keys_of(
        diagnose(broken(8, Status::failed, [&](int s, int d) { return s < dead || d < dead; })));
    EXPECT_THAT(keys,
                AllOf(::testing::SizeIs(dead), Each(ContainsRegex("^host .* both unreachable"))));
  }
  EXPECT_THAT(keys_of(diagnose(broken(4, Status::failed, [](int, int) { return true; }))),
              ElementsAre("group h0,h1,h2,h3 both unreachable"));
  EXPECT_THAT(
      keys_of(diagnose(broken(12, Status::failed, [](int s, int d) { return s < 4 && d >= 4; }))),
      ElementsAre("group h0,h1,h2,h3 send unreachable"));
}

TEST(Verdict, APairThatCannotBeComparedIsNotDroppedInSilence) {
  Results results = healthy(8);
  results.records[0] = link_record("h0", "h1", 1, 4 * kibibyte);
  EXPECT_THAT(diagnose(results).unknowns, ElementsAre(HasSubstr("h0 to h1")));
}

TEST(Verdict, ACorruptCollectiveFails) {
  Results results = healthy(4);
  results.records.push_back(
      {.op = Operation::allreduce, .status = Status::corrupt, .ranks = 4, .receiver = "h1"});
  EXPECT_THAT(keys_of(diagnose(results)), ElementsAre("host h1 receive corrupt"));
}

TEST(Verdict, CollectivesFarBelowTheirLinksAreALayerThatFallsShort) {
  Results results = healthy(4);
  for (Record& record : results.records) {
    record.backend = BackendKind::nccl;
    record.memory = MemoryKind::cuda;
  }
  results.records.push_back({.op = Operation::allreduce,
                             .backend = BackendKind::nccl,
                             .ranks = 4,
                             .bytes = gibibyte,
                             .time_us = 2e5});
  EXPECT_EQ(diagnose(results).verdict, Verdict::pass);
  results.records.back().time_us = 2e6;
  EXPECT_EQ(diagnose(results).first_short_layer, Layer::gpu_collectives);
}

TEST(Preflight, NamesTheOddOnesOut) {
  Results results = healthy(4);
  Provenance& run = results.provenance.emplace_back(Provenance{.state = RunState::complete});
  for (int host = 0; host < 4; ++host) {
    run.hosts.push_back(host_name(host));
    for (int local = 0; local < 2; ++local) {
      run.ranks.push_back({.host = host_name(host),
                           .local_rank = local,
                           .cpus = host == 0 ? "0" : fmt::to_string(local),
                           .cores = 1,
                           .libraries = {{"nccl", host == 1 ? "2.20.5" : "2.28.9"}},
                           .settings = {{"UCX_NET_DEVICES", fmt::format("mlx5_{}:1", local)}},
                           .network = {{"eth0 mtu", host == 2 ? "1500" : "9000"},
                                       {"eth0 speed", host == 3 ? "unknown" : "1 Mb/s"}}});
    }
  }
  run.ranks[6].counters = {
      {"eth0 rx_errors", "7"}, {"tcp retransmitted", "500"}, {"tcp sent", "10000"}};
  EXPECT_THAT(diagnose(results).warnings,
              UnorderedElementsAre("nccl is 2.20.5 on h1, but 2.28.9 elsewhere.",
                                   "eth0 mtu is 1500 on h2, but 9000 elsewhere.",
                                   HasSubstr("share cores, which distorts their times: h0:0, h0:1"),
                                   HasSubstr("rx_errors rose during the run: h3 by 7"),
                                   HasSubstr("h3 500 (5%)"),
                                   HasSubstr("could not be read on h3: eth0 speed")));
}

TEST(Printing, HostNamesStayText) {
  Results results = matrix_of(4, [](int s, int) { return s == 1 ? 2 : 10; });
  for (Record& record : results.records) {
    for (Label* name : {&record.src, &record.dst}) *name = *name == "h1" ? "=$(x)\033" : *name;
  }
  std::ostringstream out;
  print_verdict(out, diagnose(results), 5);
  write_findings_csv(out, diagnose(results));
  EXPECT_THAT(out.str(), AllOf(HasSubstr(R"(Leave out "=$(x)?" by hand)"),
                               HasSubstr("host,'=$(x)?,send"), Not(HasSubstr("\033"))));
}

TEST(Printing, AHeatMapOf256HostsFitsAndKeepsOneBadPair) {
  const Results results = matrix_of(256, [](int s, int d) { return s == 200 && d == 13 ? 1 : 10; });
  std::stringstream out;
  print_heat_map(out, link_matrices(results).at(0), {});
  EXPECT_THAT(out.str(), AllOf(HasSubstr("h200  ...#...."), HasSubstr("h200 to h13")));
  int lines = 0;
  for (std::string line; std::getline(out, line); ++lines) EXPECT_LE(line.size(), 100);
  EXPECT_LE(lines, 75);
}

TEST(Printing, AHeatMapCountsItsNoisyPairs) {
  Results results = matrix_of(3, [](int /*src*/, int /*dst*/) { return 10; });
  results.records[0].noisy = results.records[1].noisy = true;
  results.records[1].time_low_us = 100;
  results.records[1].time_high_us = 112;
  std::stringstream out;
  print_heat_map(out, link_matrices(results).at(0), {});
  EXPECT_THAT(out.str(), HasSubstr("Noisy: 2 of 6 pairs; the widest interval spans 12.0%."));
}

}  // namespace
}  // namespace commgauge::testing
