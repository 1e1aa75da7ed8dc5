#include "support/facts.hpp"
#include "support/matchers.hpp"
#include "support/synthetic.hpp"

namespace commgauge::testing {
namespace {

std::vector<std::string> blamed(int hosts, const std::function<double(int, int)>& GBps,
                                const DiagnoseOptions& options = {}) {
  return keys_of(assess(matrix_of(hosts, GBps), options));
}

Record again(Record record, int concurrent = 1) {
  record.purpose = Purpose::recheck;
  record.method.edit()->concurrent = concurrent;
  return record;
}

Results crowded(Results results) {
  for (Record& record : results.records) record.method.edit()->concurrent = 4;
  return results;
}

Results repeated(int hosts, int repeats, const std::function<double(int, int, int)>& GBps) {
  Results results;
  for (int i = 0; i < repeats; ++i) {
    append(results, matrix_of(hosts, [&](int src, int dst) { return GBps(src, dst, i); }));
  }
  return results;
}

TEST(Diagnose, IsAccurateOnSyntheticClusters) {
  const Score score = score_diagnosis(1, 100);
  EXPECT_GE(score.precision(), 0.98) << score.mistakes;
  EXPECT_GE(score.recall(), 0.98) << score.mistakes;
  EXPECT_LE(score.healthy_not_passed, 1);
}

TEST(Diagnose, NamesAnyOneHostOfAnySmallCluster) {
  for (int hosts = 3; hosts <= 9; ++hosts) {
    for (int bad = 0; bad < hosts; ++bad) {
      const std::string name = "host " + host_name(bad);
      EXPECT_THAT(blamed(hosts, [&](int s, int) { return s == bad ? 8.8 : 10; }),
                  ElementsAre(name + " send slow"));
      EXPECT_THAT(blamed(hosts, [&](int, int d) { return d == bad ? 5 : 10; }),
                  ElementsAre(name + " receive slow"));
      EXPECT_THAT(blamed(hosts, [&](int s, int d) { return s == bad || d == bad ? 5 : 10; }),
                  ElementsAre(name + " both slow"));
    }
  }
}

TEST(Diagnose, RanksSeveralFaultsAndGivesTheirEvidence) {
  const Assessment assessment = assess(matrix_of(8, [](int s, int d) {
    return std::min({s == 0 ? 2.5 : 10.0, d == 5 ? 5.0 : 10.0, s == 6 && d == 1 ? 1.0 : 10.0});
  }));
  EXPECT_THAT(keys_of(assessment),
              ElementsAre("host h0 send slow", "host h5 receive slow", "pair h6,h1 send slow"));
  const Fault& worst = assessment.faults.at(0);
  EXPECT_NEAR(worst.measured.value(), 2.5, 1e-6);
  EXPECT_NEAR(worst.expected.value(), 10, 1e-6);
  EXPECT_EQ(worst.pair_count, 7);
  EXPECT_EQ(worst.action, Action::drain);
  EXPECT_THAT(assessment.decisions.excluded, ElementsAre("h0", "h1", "h5"));
  EXPECT_THAT(assessment.decisions.cleared, ElementsAre("h2", "h3", "h4", "h6", "h7"));
}

TEST(Diagnose, NamesHalfOfTheHostsAtOnce) {
  EXPECT_THAT(blamed(8, [](int s, int d) { return s % 2 == 1 || d % 2 == 1 ? 5 : 10; }),
              AllOf(::testing::SizeIs(4), Each(ContainsRegex("host h[1357] both slow"))));
}

TEST(Diagnose, OneHostThatIsFastOneWayConvictsTheRest) {
  for (const int hosts : {3, 4, 8}) {
    EXPECT_THAT(blamed(hosts, [](int s, int) { return s == 1 ? 10 : 1; }),
                AllOf(::testing::SizeIs(hosts - 1), Each(HasSubstr("send slow")),
                      Not(Contains(HasSubstr("h1")))));
    EXPECT_THAT(blamed(hosts, [](int, int d) { return d == 1 ? 10 : 1; }),
                AllOf(::testing::SizeIs(hosts - 1), Each(HasSubstr("receive slow"))));
  }
}

TEST(Diagnose, AFaultThatCouldPassForTheFabricsShapeIsNoPass) {
  const auto verdict = [](int hosts, const std::function<double(int, int)>& GBps) {
    return assess(matrix_of(hosts, GBps)).decisions.verdict;
  };
  EXPECT_EQ(verdict(8, [](int s, int d) { return s + d == 1 ? 10 : 1; }), Verdict::unknown);
  EXPECT_EQ(verdict(8, [](int s, int d) { return s / 4 == d / 4 ? 10 : 0.1; }), Verdict::unknown);
  EXPECT_EQ(verdict(8, [](int s, int d) { return s / 4 != d / 4 ? 0
                                                 : s < 4        ? 10
                                                                : 1; }),
            Verdict::unknown);
  EXPECT_EQ(verdict(6, [](int s, int d) { return s / 2 == d / 2 && s > 1 ? 10 : 5; }),
            Verdict::unknown);
  const Decisions ring = assess(matrix_of(16, [](int s, int d) {
                           return std::abs(s - d) % 14 != 1 ? 0 : (s + d) % 14 == 7 ? 2 : 10;
                         })).decisions;
  EXPECT_NE(ring.verdict, Verdict::pass);
  EXPECT_THAT(ring.excluded, IsEmpty());
}

TEST(Diagnose, ASlowRouteBetweenTwoSwitchesIsOneFinding) {
  for (const double across : {10.0, 5.0}) {
    EXPECT_THAT(blamed(12,
                       [&](int s, int d) {
                         return s / 4 == d / 4 ? 10 : s / 4 + d / 4 == 1 ? 1 : across;
                       }),
                ElementsAre(ContainsRegex("group (h0,h1,h2,h3|h4,h5,h6,h7) both slow")));
  }
}

TEST(Diagnose, LatencyTellsUnevenSwitchesFromASlowUplink) {
  Results results = matrix_of(24, [](int s, int d) { return s / 16 == d / 16 ? 10 : 5; });
  EXPECT_EQ(the_gap<reason::AmbiguousShape>(assess(results)).hosts.size(), 8);
  for (const Record& record :
       matrix_of(24, [](int s, int d) { return s / 16 == d / 16 ? 10 : 6; }).records) {
    results.records.push_back(
        {.ranks = 2, .src = record.src, .dst = record.dst, .bytes = 8, .time_us = record.time_us});
  }
  EXPECT_EQ(assess(results).decisions.verdict, Verdict::pass);
}

TEST(Diagnose, OneFastPairBlamesNobody) {
  for (const int hosts : {4, 5, 8, 32}) {
    EXPECT_THAT(blamed(hosts, [](int s, int d) { return s == 1 && d == 2 ? 30 : 10; }), IsEmpty());
    EXPECT_THAT(blamed(hosts, [](int s, int d) { return s + d == 1 ? 30 : 10; }), IsEmpty());
  }
}

TEST(Diagnose, EvenOversubscriptionIsAProperty) {
  for (const auto& [hosts, size] : {std::pair{4, 2}, {8, 4}, {8, 2}, {14, 8}, {18, 8}, {64, 16}}) {
    const int per_switch = size;
    const Assessment assessment = assess(matrix_of(
        hosts, [&](int s, int d) { return s / per_switch == d / per_switch ? 10 : 2.5; }));
    EXPECT_EQ(assessment.decisions.verdict, Verdict::pass) << hosts;
    EXPECT_NEAR(the_only<property::SlowerAcrossSwitches>(assessment).share, 0.25, 1e-3);
    EXPECT_EQ(assessment.switches.size(), (hosts + size - 1) / size);
  }
}

TEST(Diagnose, AThirdTierIsNoFault) {
  EXPECT_THAT(
      blamed(32, [](int s, int d) { return s / 4 == d / 4     ? 10
                                           : s / 16 == d / 16 ? 6
                                                              : 3; }),
      IsEmpty());
}

TEST(Diagnose, NamesAnUplinkThatIsSlowOneWay) {
  for (const double across : {10.0, 6.0}) {
    EXPECT_THAT(
        blamed(16, [&](int s, int d) { return s / 4 == d / 4 ? 10
                                              : s / 4 == 1   ? 3
                                                             : across; }),
        ElementsAre("group h4,h5,h6,h7 send slow"));
  }
}

DiagnoseOptions with_switches_of(int per_switch, int hosts) {
  DiagnoseOptions options;
  for (int host = 0; host < hosts; ++host)
    options.topology[host_name(host)] = fmt::format("s{}", host / per_switch);
  return options;
}

TEST(Diagnose, ATopologySettlesWhatTheDataCannot) {
  const auto lone_host = [](int s, int d) { return s / 4 == d / 4 ? 10 : 5; };
  EXPECT_TRUE(assess(matrix_of(9, lone_host)).faults.at(0).needs_topology());
  EXPECT_THAT(blamed(9, lone_host, with_switches_of(4, 9)), IsEmpty());

  const auto uneven = [](int s, int d) { return s / 8 == d / 8 ? 10 : 5; };
  EXPECT_EQ(assess(matrix_of(11, uneven)).decisions.verdict, Verdict::unknown);
  EXPECT_THAT(blamed(11, uneven, with_switches_of(8, 11)), IsEmpty());

  EXPECT_THAT(
      blamed(
          12, [](int s, int d) { return s < 4 || d < 4 ? 5 : 10; }, with_switches_of(4, 12)),
      ElementsAre("group h0,h1,h2,h3 both slow"));
}

TEST(Diagnose, SpeedsThatContradictTheTopologyFail) {
  EXPECT_THAT(blamed(
                  8, [](int s, int d) { return s / 4 == d / 4 ? 10 : 3; }, with_switches_of(8, 8)),
              ElementsAre(HasSubstr("group")));
}

TEST(Diagnose, OneBadUplinkOfSeveralIsNotBlamedOnTheDestinations) {
  EXPECT_THAT(blamed(
                  32, [](int s, int d) { return s < 8 && d >= 8 && d % 8 == 3 ? 2.5 : 10; },
                  with_switches_of(8, 32)),
              ElementsAre("group h0,h1,h2,h3,h4,h5,h6,h7 send slow"));
}

TEST(Diagnose, OfTwoSwitchesOnlyAPairAloneShowsASlowUplink) {
  const auto verdict_if_alone = [](double GBps) {
    Results results = crowded(matrix_of(8, [](int s, int d) { return s / 4 == d / 4 ? 10 : 1; }));
    for (const Suspect& suspect : assess(results).suspects) {
      results.records.push_back(
          again(link_record(suspect.pair.src.str(), suspect.pair.dst.str(), GBps)));
    }
    return keys_of(assess(results));
  };
  EXPECT_THAT(verdict_if_alone(10), IsEmpty());
  EXPECT_THAT(verdict_if_alone(4), ElementsAre("group h4,h5,h6,h7 both slow"));
}

TEST(Diagnose, ARecheckClearsOrConfirms) {
  const Results first =
      crowded(matrix_of(8, [](int s, int d) { return s == 1 && d == 2 ? 4 : 10; }));
  EXPECT_TRUE(shows<alternative::Congestion>(assess(first)));
  EXPECT_EQ(assess(first).suspects.at(0).pair, (NamedPair{"h1", "h2"}));

  Results cleared = first;
  cleared.records.push_back(again(link_record("h1", "h2", 10)));
  EXPECT_EQ(assess(cleared).decisions.verdict, Verdict::pass);

  Results confirmed = first;
  for (int i = 0; i < 3; ++i) confirmed.records.push_back(again(link_record("h1", "h2", 4)));
  EXPECT_TRUE(assess(confirmed).faults.at(0).remeasured);
  EXPECT_THAT(assess(confirmed).suspects, IsEmpty());
}

TEST(Diagnose, ManyScatteredSlowPairsInCompanyAreCollisions) {
  const Assessment assessment =
      assess(crowded(matrix_of(16, [](int s, int d) { return d == (s + 5) % 16 ? 5 : 10; })));
  EXPECT_EQ(assessment.decisions.verdict, Verdict::pass);
  EXPECT_EQ(the_only<reason::HiddenByCollisions>(assessment).pairs.count, 16);
  EXPECT_EQ(assessment.suspects.size(), 16);
}

TEST(Diagnose, SlowPairsOfOneHostAloneAreNoCollisionsButMayBeItsUplink) {
  const Assessment assessment =
      assess(crowded(matrix_of(32, [](int s, int d) { return s == 31 && d % 3 == 0 ? 5 : 10; })));
  ASSERT_THAT(keys_of(assessment), ElementsAre("host h31 send intermittent"));
  EXPECT_EQ(assessment.faults[0].action, Action::confirm_first);
  EXPECT_THAT(assessment.decisions.excluded, IsEmpty());
  EXPECT_THAT(assessment.decisions.uncleared, ElementsAre("h31"));
}

TEST(Diagnose, FindsWhatComesAndGoes) {
  const auto keys = [](int repeats, auto is_bad) {
    return keys_of(assess(
        repeated(8, repeats, [&](int s, int d, int i) { return is_bad(s, d, i) ? 3 : 10; })));
  };
  EXPECT_THAT(keys(5, [](int s, int d, int i) { return s == 1 && d == 2 && i % 2 == 1; }),
              ElementsAre("pair h1,h2 send intermittent"));
  EXPECT_THAT(keys(5, [](int s, int d, int i) { return s + d == 1 && i % 2 == 0; }),
              ElementsAre("pair h0,h1 both intermittent"));
  EXPECT_THAT(keys(4, [](int s, int d, int i) { return (s == 3 || d == 3) && i == 2; }),
              ElementsAre("host h3 both intermittent"));
  EXPECT_THAT(keys(3, [](int s, int /*d*/, int i) { return s == 3 && i > 0; }),
              ElementsAre("host h3 send intermittent"));
  EXPECT_THAT(keys(10, [](int s, int d, int i) { return s == 1 && d == 2 && i == 4; }), IsEmpty());
  EXPECT_THAT(blamed(32, [](int s, int d) { return s == 7 && d % 3 == 0 ? 4 : 10; }),
              ElementsAre("host h7 send intermittent"));
}

TEST(Diagnose, ABlipPassesButIsMentioned) {
  const Assessment assessment = assess(
      repeated(4, 10, [](int s, int d, int i) { return s == 1 && d == 3 && i == 8 ? 3 : 10; }));
  EXPECT_EQ(assessment.decisions.verdict, Verdict::pass);
  EXPECT_THAT(the_only<property::RarelyBadPairs>(assessment).pairs.first,
              ElementsAre(NamedPair{"h1", "h3"}));
}

TEST(Diagnose, AFewBadRepeatsOfAPairDoNotClearItsEnds) {
  const auto assessment_of = [](int bad_repeats) {
    return assess(repeated(
        4, 16, [&](int s, int d, int i) { return s == 2 && d == 0 && i < bad_repeats ? 3 : 10; }));
  };
  const Assessment few = assessment_of(3);
  ASSERT_THAT(keys_of(few), ElementsAre("pair h2,h0 send intermittent"));
  EXPECT_EQ(the_only<alternative::AnEnd>(few).test, alternative::AnEnd::Test::longer_soak);
  EXPECT_THAT(few.decisions.cleared, ElementsAre("h1", "h3"));

  const Assessment many = assessment_of(6);
  ASSERT_THAT(keys_of(many), ElementsAre("pair h2,h0 send intermittent"));
  EXPECT_FALSE(many.faults[0].alternative);
  EXPECT_EQ(many.decisions.excluded.size(), 1);
}

TEST(Diagnose, AFlappingHostThatCausesAFindingIsNotCalledHealthy) {
  std::mt19937 random(3);
  int caught = 0;
  int called_healthy = 0;
  for (int trial = 0; trial < 400; ++trial) {
    const int hosts = 3 + trial % 5;
    const int culprit = trial % hosts;
    const bool sends = trial % 2 == 0;
    const Assessment assessment = assess(repeated(hosts, 8, [&](int s, int d, int) {
      return (sends ? s : d) == culprit && random() % 6 == 0 ? 3 : 10;
    }));
    if (assessment.decisions.verdict != Verdict::fail) continue;
    ++caught;
    called_healthy +=
        static_cast<int>(std::ranges::count(assessment.decisions.cleared, host_name(culprit)));
  }
  EXPECT_GT(caught, 200);
  EXPECT_LE(called_healthy, caught / 100);
}

TEST(Diagnose, FindsHighLatencyWithinItsTier) {
  Results results;
  for (int s = 0; s < 12; ++s) {
    for (int d = 0; d < 12; ++d) {
      const double us =
          (s / 4 == d / 4 ? 1 : 2) * (s == 2 || d == 2 ? 5 : 1) * (s * d == 35 ? 3 : 1);
      if (s != d)
        results.records.push_back(
            {.ranks = 2, .src = host_name(s), .dst = host_name(d), .bytes = 8, .time_us = us});
    }
  }
  EXPECT_THAT(keys_of(assess(results)),
              ElementsAre("host h2 both latency", "pair h5,h7 both latency"));
}

TEST(Diagnose, ARoundTripThatIsSlowFromOneEndOnlyIsNoise) {
  Results results = matrix_of(4, [](int, int d) { return d == 3 ? 1 : 10; });
  for (Record& record : results.records) {
    record.op = Operation::latency;
    record.bytes = 8;
    record.method.edit()->statistic = Statistic::median_of_slowest;
  }
  EXPECT_THAT(keys_of(assess(results)), IsEmpty());
}

TEST(Diagnose, LatenciesOfBusyHostsShowNoTiersButARealDelay) {
  std::mt19937 random(10);
  const auto keys = [&](double spread, int delayed) {
    std::lognormal_distribution<double> busy(0, spread);
    Results results = matrix_of(8, [](int, int) { return 10; });
    for (const Record& record :
         matrix_of(8, [&](int s, int d) { return std::min(s, d) < delayed ? 1 : 100; }).records) {
      results.records.push_back(
          {.ranks = 2,
           .src = record.src,
           .dst = record.dst,
           .bytes = 8,
           .time_us = 6 + 5 * record.time_us.value() * busy(random),
           .method = RecordMethod{.statistic = Statistic::median_of_slowest}});
    }
    return keys_of(assess(results));
  };
  std::size_t blips = 0;  // for a recheck to clear
  for (int trial = 0; trial < 50; ++trial) {
    const auto healthy = keys(1, 0);
    ASSERT_THAT(healthy, Each(HasSubstr("pair"))) << trial;
    ASSERT_LE(blips += healthy.size(), 2);
    ASSERT_THAT(keys(0.3, 3),
                AllOf(::testing::SizeIs(3), Each(ContainsRegex("host h[012] both latency"))))
        << trial;
  }
}

TEST(Diagnose, LatencyThatTheSchedulerScattersBlamesNobody) {
  // On busy cores a round trip takes 14 or 90 us, by where the kernel runs its ends.
  const auto findings = [](double slow_pair_us) {
    Results results = matrix_of(8, [](int, int) { return 10; });
    for (int i = 0; i < 64; ++i) {
      const auto [src, dst] = std::div(i, 8);
      if (src == dst) continue;
      const double time_us = src + dst == 1 ? slow_pair_us : src < dst && i % 3 == 0 ? 90 : 14;
      results.records.push_back(
          {.ranks = 2,
           .src = host_name(src),
           .dst = host_name(dst),
           .bytes = 8,
           .time_us = time_us,
           .method = RecordMethod{.statistic = Statistic::median_of_slowest}});
    }
    return keys_of(assess(results));
  };
  EXPECT_THAT(findings(90), IsEmpty());
  EXPECT_THAT(findings(900), ElementsAre("pair h0,h1 both latency"));
}

TEST(Diagnose, ASweepThatStopsEarlyIsNotSlow) {
  Results results = matrix_of(6, [](int s, int d) { return s == 1 && d == 2 ? 0 : 10; });
  for (const Record& record : matrix_of(6, [](int, int) { return 1; }).records) {
    results.records.push_back(link_record(record.src.str(), record.dst.str(), 1, kibibyte));
  }
  EXPECT_EQ(assess(results).decisions.verdict, Verdict::unknown);
}

// Four rails, each among its own endpoints.
Results rails(int hosts, const std::function<double(int, int, int)>& GBps) {
  Results results;
  for (int rail = 0; rail < 4; ++rail) {
    for (Record record : matrix_of(hosts, [&](int s, int d) { return GBps(s, d, rail); }).records) {
      record.src = fmt::format("{}:{}", record.src, rail);
      record.dst = fmt::format("{}:{}", record.dst, rail);
      results.records.push_back(record);
    }
  }
  return results;
}

TEST(Diagnose, MostRailsCanBeSlow) {
  EXPECT_THAT(keys_of(assess(rails(4, [](int, int, int rail) { return rail == 2 ? 10 : 3; }))),
              AllOf(::testing::SizeIs(3), Each(Not(HasSubstr(":2")))));
}

TEST(Diagnose, ADeadNicBlamesOnlyItsHost) {
  Results results = rails(8, [](int, int, int) { return 10; });
  for (Record& record : results.records) {
    if (record.src == "h3:1" || record.dst == "h3:1") record.status = Status::timeout;
  }
  EXPECT_THAT(keys_of(assess(results)), ElementsAre("host h3:1 both unreachable"));
  std::erase_if(results.records, [](const Record& record) { return record.status != Status::ok; });
  the_gap<reason::MissingRails>(assess(results));
  EXPECT_THAT(assess(results).decisions.uncleared, ElementsAre("h3"));
}

TEST(Diagnose, TellsARailFromItsHost) {
  const Assessment nic =
      assess(rails(6, [](int s, int, int rail) { return s == 2 && rail == 1 ? 5 : 10; }));
  EXPECT_THAT(keys_of(nic), ElementsAre("host h2:1 send slow"));
  EXPECT_THAT(nic.faults.at(0).hosts, ElementsAre("h2"));
  EXPECT_THAT(keys_of(assess(rails(6, [](int s, int, int) { return s == 2 ? 5 : 10; }))),
              ElementsAre("host h2:0,h2:1,h2:2,h2:3 send slow"));
  EXPECT_THAT(keys_of(assess(rails(3, [](int, int, int rail) { return rail == 3 ? 5 : 10; }))),
              ElementsAre("group h0:3,h1:3,h2:3 both slow"));
  EXPECT_THAT(keys_of(assess(rails(2, [](int, int, int rail) { return rail == 3 ? 5 : 10; }))),
              ElementsAre("pair h0:3,h1:3 both slow"));
}

}  // namespace
}  // namespace commgauge::testing
