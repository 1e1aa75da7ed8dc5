#include "support/facts.hpp"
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
  EXPECT_EQ(assess(healthy(8)).decisions.verdict, Verdict::pass);
  EXPECT_EQ(assess({}).decisions.verdict, Verdict::unknown);
  EXPECT_EQ(assess({.records = {link_record("a", "b", 10)}}).decisions.verdict, Verdict::unknown);
  EXPECT_EQ(assess(matrix_of(8, [](int s, int) { return s < 6 ? 10 : 0; })).decisions.verdict,
            Verdict::unknown);
  EXPECT_EQ(
      assess(broken(8, Status::skipped, [](int s, int d) { return s + d == 1; })).decisions.verdict,
      Verdict::unknown);

  Results results = healthy(8);
  results.provenance = {{.state = RunState::interrupted}};
  EXPECT_EQ(assess(results).decisions.verdict, Verdict::unknown);
  results.provenance = {{.state = RunState::complete, .hosts = {"h0", "never-measured"}}};
  the_gap<reason::HostsWithoutPairs>(assess(results));
  EXPECT_THAT(assess(results).decisions.uncleared, ElementsAre("never-measured"));
}

TEST(Verdict, TwoRanksOfOneBusyHostMayDifferSeveralfold) {
  const auto verdict = [](double back) {
    return assess({.records = {link_record("a:0", "a:1", 10), link_record("a:1", "a:0", back)}})
        .decisions.verdict;
  };
  EXPECT_EQ(verdict(3), Verdict::pass);
  EXPECT_EQ(verdict(0.5), Verdict::fail);
}

TEST(Verdict, AStarCannotClearItsHosts) {
  const Results star = matrix_of(6, [](int s, int d) { return s * d == 0 ? 10 : 0; });
  EXPECT_THAT(the_gap<reason::TooFewPeers>(assess(star)).pairs_to_add,
              Contains(NamedPair{"h1", "h2"}));
  EXPECT_EQ(assess(star, {.expected_GBps = 11}).decisions.verdict, Verdict::pass);

  const Assessment slow_leaf = assess(matrix_of(6, [](int s, int d) {
    return s * d != 0 ? 0 : d == 3 ? 4 : 10;
  }));
  EXPECT_THAT(the_only<alternative::AnEnd>(slow_leaf).pairs, Contains(NamedPair{"h1", "h3"}));
}

TEST(Verdict, PartialAndUndirectedMatricesWork) {
  const auto speed = [](int s, int d) { return s == 4 || d == 4 ? 6 : s + 10 * d == 71 ? 3 : 10; };
  EXPECT_THAT(keys_of(assess(matrix_of(8, [&](int s, int d) { return s < d ? speed(s, d) : 0; }))),
              ElementsAre("host h4 both slow", "pair h1,h7 send slow"));
  EXPECT_EQ(assess(matrix_of(8, [](int s, int d) { return s < d ? 10 : 0; })).decisions.verdict,
            Verdict::pass);
  EXPECT_THAT(keys_of(assess(matrix_of(
                  32, [](int s, int d) { return (s + d) % 5 != 0 ? 0
                                                : s == 9         ? 6
                                                                 : 10; }))),
              ElementsAre("host h9 send slow"));
}

TEST(Verdict, SlowAllOverFailsOnlyAgainstAnExpectation) {
  const Assessment slow = assess(healthy(8), {.expected_GBps = 50});
  EXPECT_EQ(slow.decisions.verdict, Verdict::fail);
  EXPECT_NEAR(slow.basis.line_rate.value().share, 0.2, 1e-3);
  EXPECT_THAT(slow.decisions.excluded, IsEmpty());
  EXPECT_EQ(assess(healthy(8), {.expected_GBps = 11}).decisions.verdict, Verdict::pass);
}

TEST(Verdict, BrokenLinksGetTheFewestCauses) {
  const auto keys = [](int hosts, Status status, const std::function<bool(int, int)>& is_broken) {
    return keys_of(assess(broken(hosts, status, is_broken)));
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
  const Assessment assessment =
      assess(broken(8, Status::corrupt, [](int s, int d) { return s == 2 && d == 5; }));
  EXPECT_THAT(assessment.decisions.excluded, ElementsAre("h2", "h5"));

  Results results = broken(8, Status::failed, [](int s, int d) { return s == 2 && d != 5; });
  for (Record& record : results.records) {
    if (record.src == "h5" && record.dst == "h2") record.status = Status::corrupt;
  }
  EXPECT_THAT(assess(results).decisions.excluded, ElementsAre("h2", "h5"));
}

TEST(Verdict, NeitherEndOfAPairThatFailedOnceIsHealthy) {
  Results results = broken(8, Status::timeout, [](int s, int d) { return s == 2 && d == 5; });
  append(results, healthy(8));
  const Assessment assessment = assess(results);
  EXPECT_THAT(keys_of(assessment), ElementsAre("pair h2,h5 send intermittent"));
  EXPECT_THAT(assessment.decisions.excluded, ElementsAre("h2", "h5"));
}

TEST(Verdict, AnEndThatNoOtherPairClearsIsNotHealthy) {
  const Assessment assessment = assess(matrix_of(8, [](int s, int d) {
    return s != 3 ? 10 : d == 5 ? 4 : 0;
  }));
  ASSERT_THAT(keys_of(assessment), ElementsAre("pair h3,h5 send slow"));
  const auto other_cause = the_only<alternative::AnEnd>(assessment);
  EXPECT_EQ(other_cause.end, "h3");
  EXPECT_THAT(other_cause.pairs, ElementsAre(NamedPair{"h3", "h0"}));
  EXPECT_THAT(assessment.decisions.excluded, ElementsAre("h3"));
}

TEST(Verdict, AnyNumberOfDeadHostsIsNamedExactly) {
  for (int dead = 1; dead <= 6; ++dead) {
    const auto keys = keys_of(
        assess(broken(8, Status::failed, [&](int s, int d) { return s < dead || d < dead; })));
    EXPECT_THAT(keys,
                AllOf(::testing::SizeIs(dead), Each(ContainsRegex("^host .* both unreachable"))));
  }
  EXPECT_THAT(keys_of(assess(broken(4, Status::failed, [](int, int) { return true; }))),
              ElementsAre("group h0,h1,h2,h3 both unreachable"));
  EXPECT_THAT(
      keys_of(assess(broken(12, Status::failed, [](int s, int d) { return s < 4 && d >= 4; }))),
      ElementsAre("group h0,h1,h2,h3 send unreachable"));
}

TEST(Verdict, APairThatCannotBeComparedIsNotDroppedInSilence) {
  Results results = healthy(8);
  results.records[0] = link_record("h0", "h1", 1, 4 * kibibyte);
  EXPECT_THAT(the_gap<reason::SmallerMessages>(assess(results)).pairs.first,
              ElementsAre(NamedPair{"h0", "h1"}));
}

TEST(Verdict, ACorruptCollectiveFails) {
  Results results = healthy(4);
  results.records.push_back({.op = Operation::allreduce,
                             .status = Status::corrupt,
                             .ranks = 4,
                             .details = RecordDetails{.receiver = "h1"}});
  EXPECT_THAT(keys_of(assess(results)), ElementsAre("host h1 receive corrupt"));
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
  EXPECT_EQ(assess(results).decisions.verdict, Verdict::pass);
  results.records.back().time_us = 2e6;
  EXPECT_EQ(assess(results).faults.at(0).layer, Layer::gpu_collectives);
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
  const Assessment assessment = assess(results);
  EXPECT_EQ(assessment.warnings.size(), 6);
  std::vector<Names> oddities;
  for (const warning::OddSetUp& odd : facts_in<warning::OddSetUp>(assessment))
    oddities.push_back({odd.item.name, odd.holders.at(0), odd.value.at(0), odd.usual.at(0)});
  EXPECT_THAT(oddities, UnorderedElementsAre(Names{"nccl", "h1", "2.20.5", "2.28.9"},
                                             Names{"eth0 mtu", "h2", "1500", "9000"}));
  EXPECT_THAT(the_only<warning::SharedCores>(assessment).endpoints, ElementsAre("h0:0", "h0:1"));
  EXPECT_EQ(the_only<warning::CounterRose>(assessment).rises.at(0).count, 7);
  EXPECT_EQ(the_only<warning::Retransmissions>(assessment).senders.at(0).host, "h3");
  EXPECT_THAT(the_only<warning::UnreadableSetUp>(assessment).names, ElementsAre("eth0 speed"));
}

}  // namespace
}  // namespace commgauge::testing
