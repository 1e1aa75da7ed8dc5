#include "support/matchers.hpp"
#include "support/nights.hpp"

namespace commgauge::testing {
namespace {

using ::testing::VariantWith;
using SubjectMatcher = ::testing::Matcher<const history_subject::Any&>;

auto is_event(std::size_t run, EventKind kind, const SubjectMatcher& subject = ::testing::_) {
  return AllOf(Field("run", &Event::run, run), Field("kind", &Event::kind, kind),
               Field("subject", &Event::subject, subject));
}

// The sizes that a LaunchPlan changes.
SubjectMatcher of_small_allreduces() {
  using history_subject::Sweep;
  return VariantWith<Sweep>(AllOf(Field(&Sweep::key, SweepKey{Operation::allreduce}),
                                  Field(&Sweep::sizes, std::pair(Bytes{8}, 4 * kibibyte))));
}

SubjectMatcher of_endpoint(const std::string& endpoint, Direction direction) {
  using history_subject::Endpoints;
  return VariantWith<Endpoints>(AllOf(Field(&Endpoints::endpoints, ElementsAre(endpoint)),
                                      Field(&Endpoints::direction, direction)));
}

SubjectMatcher of_fault(FindingKind kind, Symptom symptom) {
  using history_subject::Diagnosed;
  return VariantWith<Diagnosed>(
      Field(&Diagnosed::fault,
            ::testing::Pointee(AllOf(Field(&Fault::kind, kind), Field(&Fault::symptom, symptom)))));
}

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
  ASSERT_THAT(history.changes, ElementsAre(is_event(12, EventKind::step, of_small_allreduces())));
  EXPECT_NEAR(history.changes[0].time_ratio.value(), 1.2, 0.02);
  ASSERT_EQ(history.changes[0].differences.size(), 1U);
  EXPECT_THAT(history.changes[0].differences[0].after.kept, ElementsAre("2.22"));
  EXPECT_EQ(history.verdict, Trend::slower);
}

TEST_F(Nights, ADriftAnEpisodeAndOneBadNightAreToldApart) {
  const History drift =
      sweeps([](std::size_t night) { return 1 + 0.007 * static_cast<double>(night); });
  EXPECT_THAT(drift.changes, ElementsAre(AllOf(Field(&Event::kind, EventKind::drift),
                                               Field(&Event::subject, of_small_allreduces()))));
  EXPECT_EQ(drift.verdict, Trend::slower);

  const History episode =
      sweeps([](std::size_t night) { return night >= 10 && night < 15 ? 1.3 : 1; });
  ASSERT_THAT(episode.changes,
              ElementsAre(is_event(10, EventKind::step), is_event(15, EventKind::recovery)));
  EXPECT_EQ(episode.changes[0].recovered, 15U);
  EXPECT_EQ(episode.verdict, Trend::same);

  const History blip = sweeps([](std::size_t night) { return night == 10 ? 1.3 : 1; });
  EXPECT_THAT(blip.changes, IsEmpty());
  EXPECT_THAT(blip.outliers, ElementsAre(is_event(10, EventKind::outlier, of_small_allreduces())));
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

TEST_F(Nights, HostsThatFailComeBackOrSinkAreListed) {
  const History history = links([](std::size_t night, int src, int dst) {
    if (src == 1 && night >= 25) return 2.0;
    if (dst == 3 && night % 7 == 2) return 2.0;
    return src == 5 ? 1 + 0.0015 * static_cast<double>(night) : 1;
  });
  using Listed = std::tuple<std::string, HostState, int>;
  std::vector<Listed> listed;
  for (const HostHistory& host : std::span(history.hosts).first(4))
    listed.emplace_back(host.host, host.state, static_cast<int>(host.runs_blamed));
  EXPECT_THAT(
      listed,
      ElementsAre(Listed{"h1", HostState::at_fault, 5}, Listed{"h3", HostState::recurring, 4},
                  Listed{"h5", HostState::sinking, 0}, Listed{"h0", HostState::fine, 0}));
  EXPECT_THAT(history.changes,
              ElementsAre(is_event(2, EventKind::recurring),
                          is_event(25, EventKind::step, of_endpoint("h1", Direction::send))));
  EXPECT_THAT(history.outliers, IsEmpty());
}

TEST_F(Nights, AFaultThatComesAndGoesIsOneChangeFromItsFirstNight) {
  for (std::size_t trial = 0; trial < 16; ++trial) {
    const std::size_t first = trial % 4 * 4;
    const std::size_t period = trial / 4 + 1;  // 1 stands for nights at random
    std::size_t bad_runs = 0;
    const History history = history_of_one_host(30, 0, random, [&](std::size_t night) {
      const bool is_bad =
          night == first ||
          (night > first && (period == 1 ? random() % 2 == 0 : (night - first) % period == 0));
      bad_runs += is_bad ? 1U : 0U;
      return is_bad ? 2.0 : 1.0;
    });
    ASSERT_THAT(history.changes, ElementsAre(is_event(first, EventKind::recurring))) << trial;
    EXPECT_THAT(history.changes[0].hosts, ElementsAre("h2"));
    EXPECT_EQ(history.changes[0].bad_runs, bad_runs);
    EXPECT_THAT(history.outliers, IsEmpty());
    EXPECT_EQ(history.verdict, Trend::slower);
  }
}

TEST_F(Nights, GoodNightsWithoutAVerdictStillLieBetweenSpells) {
  for (const double ratio : {1.3, 2.0, 4.0}) {
    const History history = history_of_nights(16, [&](std::size_t night) {
      const bool is_bad = night >= 8 && night % 2 == 0;
      Results results =
          night_of_links(8, random, [&](int src, int) { return is_bad && src == 2 ? ratio : 1; });
      if (night > 8 && night < 15 && !is_bad) results.provenance[0].state = RunState::interrupted;
      return results;
    });
    EXPECT_THAT(history.changes, ElementsAre(is_event(8, EventKind::recurring))) << ratio;
    EXPECT_EQ(history.verdict, Trend::slower) << ratio;
    EXPECT_EQ(state_in(history, host_name(2)), HostState::recurring) << ratio;
  }
}

TEST_F(Nights, AFaultThatStoppedLongAgoOrCameTwiceIsNoLongerWorse) {
  const History stopped = history_of_one_host(
      30, 0, random, [](std::size_t night) { return night < 14 && night % 2 == 1 ? 2 : 1; });
  ASSERT_THAT(stopped.changes, ElementsAre(is_event(1, EventKind::recurring)));
  EXPECT_EQ(stopped.changes[0].recovered, 14U);
  EXPECT_EQ(stopped.verdict, Trend::same);
  EXPECT_EQ(state_in(stopped, "h2"), HostState::recovered);
  const History twice = history_of_one_host(
      30, 0, random, [](std::size_t night) { return night == 22 || night == 26 ? 2 : 1; });
  EXPECT_EQ(twice.outliers.size(), 2U);
  EXPECT_EQ(twice.verdict, Trend::same);
}

TEST_F(Nights, AFigureRecursOnlyIfLaunchesOfTwoKindsWouldNotDoThat) {
  const auto from_tenth = [](std::size_t night) { return night >= 10 && night % 2 == 0; };
  EXPECT_THAT(sweeps([&](std::size_t night) { return from_tenth(night) ? 1.5 : 1; }).changes,
              ElementsAre(is_event(10, EventKind::recurring, of_small_allreduces())));
  const History slight = history_of_one_host(
      30, 0, random, [&](std::size_t night) { return from_tenth(night) ? 1.07 : 1; });
  EXPECT_THAT(slight.changes,
              ElementsAre(is_event(10, EventKind::recurring, of_endpoint("h2", Direction::send))));
  EXPECT_EQ(state_in(slight, "h2"), HostState::recurring);
  for (int trial = 0; trial < 10; ++trial)
    EXPECT_THAT(sweeps([&](std::size_t) { return random() % 3 == 0 ? 1.5 : 1; }).changes,
                IsEmpty());
}

TEST_F(Nights, AStepWhoseFirstNightIsWorseKeepsItsDateAndItsUpdate) {
  for (const std::size_t updated : {12U, 13U}) {
    for (const double first_night : {1.27, 1.35}) {
      const History history = history_of_nights(24, [&](std::size_t night) {
        const double ratio = night < 12 ? 1 : night == 12 ? first_night : 1.2;
        Results results = launches_of({1, 0.005, 0.005, ratio}, random);
        results.provenance[0].libraries = {{"nccl", night < updated ? "2.21" : "2.22"}};
        return results;
      });
      ASSERT_THAT(history.changes, ElementsAre(is_event(updated, EventKind::step)));
      EXPECT_EQ(history.changes[0].differences.size(), 1U);
    }
  }
}

TEST_F(Nights, WhatFellWithTheLinksIsToldUnderThem) {
  const History history = history_of_nights(20, [&](std::size_t night) {
    const double all = night < 10 ? 1 : 1.33;
    Results results = night_of_links(8, random, [&](int src, int dst) {
      return std::max({all, src == 1 ? 1.3 : 1, dst == 5 && night >= 10 ? 4.0 : 1});
    });
    for (const Operation op : {Operation::allreduce, Operation::allgather, Operation::alltoall}) {
      for (Record record : launches_of({1, 0.01, 0.005, all, mebibyte, gibibyte}, random).records) {
        record.op = op;
        results.records.push_back(record);
      }
    }
    return results;
  });
  const auto worse = std::ranges::count_if(history.changes, &Event::is_worse);
  ASSERT_EQ(worse, std::ssize(history.changes));
  ASSERT_THAT(history.changes,
              ElementsAre(is_event(10, EventKind::step,
                                   VariantWith<history_subject::AllPairs>(::testing::_)),
                          is_event(10, EventKind::step, of_endpoint("h5", Direction::receive))));
  EXPECT_EQ(history.changes[0].effects.size(), 3U);
}

TEST_F(Nights, NoiseAroundTheLimitMakesNoSpellsAndAStepIsNotSinking) {
  int sinking = 0;
  for (int trial = 0; trial < 10; ++trial) {
    const History drift = history_of_one_host(
        30, 0.02, random, [](std::size_t night) { return 1 + 0.004 * static_cast<double>(night); });
    const History step = history_of_one_host(
        30, 0.02, random, [](std::size_t night) { return night < 15 ? 1 : 1.1; });
    for (const History* history : {&drift, &step}) {
      EXPECT_NE(state_in(*history, "h2"), HostState::recurring) << trial;
      EXPECT_EQ(std::ranges::count(history->changes, EventKind::recurring, &Event::kind), 0);
    }
    sinking += state_in(step, "h2") == HostState::sinking ? 1 : 0;
  }
  EXPECT_LE(sinking, 1);
}

TEST_F(Nights, WhereMostHostsSlowDownTheOthersStayFine) {
  const History history = links([](std::size_t night, int src, int dst) {
    const auto own = [&](int host) { return night >= 10 && host % 3 != 0 ? 1.4 + 0.2 * host : 1; };
    return std::max(own(src), own(dst));
  });
  ASSERT_THAT(history.changes, ElementsAre(is_event(10, EventKind::step)));
  EXPECT_THAT(history.changes[0].hosts, ElementsAre("h1", "h2", "h4", "h5", "h7"));
  for (const char* host : {"h0", "h3", "h6"}) EXPECT_EQ(state_in(history, host), HostState::fine);
}

TEST_F(Nights, AHostsStepListsTheChangesOfItsOwnHardware) {
  const History history = history_of_nights(12, [&](std::size_t night) {
    Results results =
        night_of_links(8, random, [&](int src, int) { return src == 2 && night >= 6 ? 2 : 1; });
    for (int host = 0; host < 8; ++host) {
      const bool is_new = night >= 6 && (host == 2 || host == 5);
      const Device nic{.name = "mlx5_0", .firmware = is_new ? fmt::to_string(host) : "1"};
      results.provenance[0].ranks.push_back(
          {.host = host_name(host), .hardware = Hardware{.nics = {nic}}});
    }
    return results;
  });
  ASSERT_THAT(history.changes, ElementsAre(is_event(6, EventKind::step)));
  ASSERT_EQ(history.changes[0].differences.size(), 1U);
  EXPECT_THAT(history.changes[0].differences[0].of_devices.value().hosts, ElementsAre("h2"));
}

TEST_F(Nights, ADrainedHostMakesNothingWorseButOneThatPrologsSeldomReachDoes) {
  const History drained = links([](std::size_t night, int src, int dst) {
    return src != 1 && dst != 1 ? 1 : night >= 26 ? 0 : night >= 20 ? 2.0 : 1;
  });
  EXPECT_THAT(drained.changes,
              ElementsAre(is_event(20, EventKind::step, of_endpoint("h1", Direction::both))));
  EXPECT_EQ(drained.verdict, Trend::inconclusive);
  const History prologs = links([](std::size_t night, int src, int dst) {
    const auto is_out = [&](int host) { return (static_cast<std::size_t>(host) + night) % 3 == 0; };
    return is_out(src) || is_out(dst) ? 0 : src == 1 && night >= 21 ? 2.0 : 1;
  });
  EXPECT_THAT(prologs.changes,
              ElementsAre(is_event(21, EventKind::step, of_endpoint("h1", Direction::send))));
  EXPECT_EQ(prologs.verdict, Trend::slower);
}

TEST_F(Nights, AHostThatLeftWithAFaultIsNoAllClearUntilItIsBackAndWell) {
  const auto with_gap = [&](const std::set<std::size_t>& bad, std::size_t back) {
    return links([&](std::size_t night, int src, int dst) {
      if (night >= 12 && night < back && (src == 1 || dst == 1)) return 0.0;
      return src == 1 && bad.contains(night) ? 2.0 : 1;
    });
  };
  for (const std::set<std::size_t>& bad : {std::set<std::size_t>{11}, {4, 6, 8, 10}}) {
    const History history = with_gap(bad, 30);
    EXPECT_EQ(history.verdict, Trend::inconclusive);
    EXPECT_EQ(history.basis, HistoryBasis::faulty_host_absent);
    EXPECT_EQ(with_gap(bad, 16).verdict, Trend::same);
  }
  EXPECT_EQ(with_gap({5}, 30).verdict, Trend::same);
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
  using history_subject::Rail;
  EXPECT_THAT(history.changes, ElementsAre(is_event(7, EventKind::step,
                                                    VariantWith<Rail>(Field(&Rail::rail, "2")))));
}

TEST_F(Nights, AnOperationThatStartsToFailIsAChange) {
  const History history = history_of_nights(12, [&](std::size_t night) {
    Results results = launches_of({.launches = 1}, random);
    if (night >= 10)
      results.records.back() = {.op = Operation::allreduce, .status = Status::corrupt, .ranks = 16};
    return results;
  });
  using history_subject::FailedOperation;
  EXPECT_THAT(history.changes,
              ElementsAre(is_event(10, EventKind::fault,
                                   VariantWith<FailedOperation>(::testing::FieldsAre(
                                       Operation::allreduce, 16, Status::corrupt, Label())))));
  EXPECT_EQ(history.verdict, Trend::slower);
}

TEST_F(Nights, WhatIsLeftOfAStepStillCounts) {
  const History history = sweeps([](std::size_t night) {
    return night < 6 ? 1 : night < 13 ? 4 : 1.2;
  });
  EXPECT_EQ(history.verdict, Trend::slower);
  EXPECT_NEAR(history.changes.at(0).time_ratio_now.value(), 1.2, 0.03);
}

TEST_F(Nights, AFaultOfNoOneHostIsAChangeAndBlamesNone) {
  const History pair = links(
      [](std::size_t night, int src, int dst) { return night >= 13 && src * dst == 5 ? 4 : 1; });
  ASSERT_THAT(pair.changes, ElementsAre(is_event(13, EventKind::fault,
                                                 of_fault(FindingKind::pair, Symptom::slow))));
  EXPECT_THAT(pair.changes[0].hosts, ElementsAre("h1", "h5"));
  EXPECT_EQ(pair.hosts[0].state, HostState::fine);
  const History dead = history_of_nights(20, [&](std::size_t night) {
    Results results = night_of_links(8, random, [](int, int) { return 1; });
    for (Record& record : results.records) {
      if (night >= 13)
        record = {.op = record.op, .status = Status::failed, .src = record.src, .dst = record.dst};
    }
    return results;
  });
  EXPECT_THAT(dead.changes,
              ElementsAre(is_event(13, EventKind::fault,
                                   of_fault(FindingKind::group, Symptom::unreachable))));
  EXPECT_EQ(dead.verdict, Trend::slower);
}

TEST_F(Nights, AFaultAfterRunsWithoutAVerdictIsNotTheSame) {
  const History history = history_of_nights(12, [&](std::size_t night) {
    Results results = night_of_links(8, random, [](int, int) { return 1; });
    if (night < 6) results.unread.push_back({.subject = "lost.log"});
    if (night >= 6) results.records[0].status = Status::corrupt;
    return results;
  });
  EXPECT_EQ(history.verdict, Trend::inconclusive);
}

TEST_F(Nights, ALastRunThatLacksWhatWasSlowerClearsNothing) {
  const auto verdict_without = [&](std::size_t last_nights) {
    return history_of_nights(
               20,
               [&](std::size_t night) {
                 Results results = night_of_links(8, random, [](int, int) { return 1; });
                 if (night + last_nights < 20)
                   std::ranges::copy(
                       launches_of({.launches = 1, .ratio = night < 10 ? 1 : 1.5}, random).records,
                       std::back_inserter(results.records));
                 return results;
               })
        .verdict;
  };
  EXPECT_EQ(verdict_without(0), Trend::slower);
  EXPECT_EQ(verdict_without(1), Trend::inconclusive);
  EXPECT_EQ(verdict_without(4), Trend::same);
}

TEST_F(Nights, RunsOfTwoHostsNameTheOneThatIsSlowWithEveryPartner) {
  const auto changes_with = [&](bool is_all) {
    return history_of_nights(84,
                             [&](std::size_t night) {
                               const int one = static_cast<int>(night % 7);
                               const int other = (one + 1 + static_cast<int>(night / 7 % 6)) % 7;
                               Results results = night_of_links(7, random, [&](int src, int dst) {
                                 if (std::minmax(src, dst) != std::minmax(one, other)) return 0;
                                 return night >= 44 && (is_all || one == 2 || other == 2) ? 3 : 1;
                               });
                               for (Record& record : results.records)
                                 record.method.edit()->concurrent = 1;
                               return results;
                             })
        .changes;
  };
  EXPECT_THAT(changes_with(false),
              ElementsAre(is_event(44, EventKind::step, of_endpoint("h2", Direction::both))));
  EXPECT_THAT(changes_with(true),
              ElementsAre(is_event(44, EventKind::step,
                                   VariantWith<history_subject::AllPairs>(::testing::_))));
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
