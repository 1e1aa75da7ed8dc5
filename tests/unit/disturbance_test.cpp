// Link flaps, packet loss, starved ranks and silent hosts.
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "analysis/diagnose/hosts/disturbances.hpp"
#include "host/processor.hpp"
#include "support/checked.hpp"
#include "support/facts.hpp"

namespace commgauge::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// Eight healthy hosts, which send over eth0.
class Disturbed : public ::testing::Test {
 protected:
  using Counts = std::array<int, 8>;

  Disturbed() {
    for (RankInfo& rank : run().ranks) rank.routes = {{.transport = "Socket", .nics = {"eth0"}}};
  }

  Provenance& run() { return results_.provenance[0]; }
  RankInfo& rank(std::size_t host) { return run().ranks.at(host); }
  Assessment judged(const DiagnoseOptions& options = {}) { return assess(results_, options); }

  void flap(std::initializer_list<std::size_t> hosts, int changes) {
    for (const std::size_t host : hosts)
      rank(host).counters["eth0 carrier_changes"] = std::to_string(changes);
  }
  void count_tcp(const Counts& retransmitted, const Counts& out_of_order) {
    for (std::size_t i = 0; i < 8; ++i) {
      rank(i).counters = {{"tcp sent", "36000"},
                          {"tcp retransmitted", std::to_string(retransmitted.at(i))},
                          {"tcp received out of order", std::to_string(out_of_order.at(i))}};
    }
  }
  void give_all(const ProcessorTime& time) {
    for (RankInfo& one : run().ranks) one.processor = time;
  }
  void slow_down(const std::string& host) {
    for (Record& record : results_.records) {
      if (record.op == Operation::bandwidth && touches(record, host))
        record.time_us = record.time_us.value() * 1.5;
    }
  }
  void hang(const std::string& library, Names silent) {
    run().state = RunState::timeout;
    run().libraries = {{library, "1"}};
    run().silent_hosts = std::move(silent);
  }
  Names drained(const DiagnoseOptions& options = {}) {
    Names hosts;
    for (const Fault& fault : judged(options).faults) {
      if (fault.action == Action::drain) hosts.push_back(fault.hosts.at(0));
    }
    return hosts;
  }
  void expect_a_pass() {
    EXPECT_THAT(keys_of(judged()), IsEmpty());
    EXPECT_EQ(judged().decisions.verdict, Verdict::pass);
  }

  std::mt19937 random_{6};
  Results results_ = healthy_check(8, 0.005, random_);
};

TEST_F(Disturbed, ALinkThatFlappedIsItsHostsFaultAndExplainsItsSlowness) {
  flap({3}, 14);
  EXPECT_EQ(the_only<cause::LinkFlapped>(judged()).outages, 7);
  EXPECT_THAT(judged().warnings, IsEmpty());
  EXPECT_THAT(drained(), ElementsAre("h3"));
  slow_down("h3");
  EXPECT_THAT(blame_in(judged()), ElementsAre(blame_on<cause::LinkFlapped>("eth0")));
  EXPECT_THAT(keys_of(judged()), ElementsAre("host h3 both slow"));
}

TEST_F(Disturbed, AFlapDoesNotHideAnotherHostThatIsAlwaysSlow) {
  flap({3}, 2);
  slow_down("h5");
  EXPECT_THAT(judged().decisions.excluded, ElementsAre("h3", "h5"));
}

TEST_F(Disturbed, OnlyAPortThatCarriedTheRunIsBlamedForAFlap) {
  rank(3).counters = {{"docker0 carrier_changes", "6"}, {"mlx5_1:1 link_downed", "1"}};
  expect_a_pass();
  rank(3).routes = {{.transport = "RDMA", .nics = {"mlx5_1"}}};
  EXPECT_THAT(blame_in(judged()), ElementsAre(blame_on<cause::LinkFlapped>("mlx5_1")));
  EXPECT_THAT(drained(), ElementsAre("h3"));
  rank(3).routes.clear();
  EXPECT_TRUE(shows<alternative::PortMayBeUnused>(judged()));
  EXPECT_THAT(drained(), IsEmpty());
}

TEST_F(Disturbed, HostsThatFlappedAlikeMayShareASwitch) {
  flap({1, 6}, 2);
  EXPECT_EQ(facts_in<alternative::SwitchSharedWith>(judged()).size(), 2);
  EXPECT_THAT(judged().decisions.excluded, IsEmpty());
  EXPECT_THAT(judged().decisions.uncleared, ElementsAre("h1", "h6"));
  Topology leaves;
  for (int host = 0; host < 8; ++host) leaves[host_name(host)] = host < 4 ? "a" : "b";
  EXPECT_THAT(drained({.topology = leaves}), ElementsAre("h1", "h6"));

  flap({4, 5, 7}, 2);
  expect_a_pass();
  EXPECT_EQ(the_only<warning::CounterRose>(judged()).rises.size(), 5);
  flap({3}, 20);
  EXPECT_THAT(drained(), ElementsAre("h3"));
}

TEST(Bystanders, AreSparedAsFarAsTheOutagesGo) {
  const Provenance run{.hosts = {"h3", "h7"}};
  const auto beside = [](const HoldUp& hold_up) {
    Assessment assessment{.faults = {{.hosts = {"h7"},
                                      .symptom = Symptom::intermittent,
                                      .measured = 900,
                                      .signs = {sign::BadRepeats{4, 14}}}}};
    spare_bystanders({hold_up}, assessment);
    return assessment;
  };
  EXPECT_THAT(beside({&run, "h3", 7}).faults, IsEmpty());
  EXPECT_THAT(the_only<reason::HeldUpByFlaps>(beside({&run, "h3", 7})).flapping, ElementsAre("h3"));
  EXPECT_TRUE(shows<alternative::HeldUpByOthers>(beside({&run, "h3", 1})));
  EXPECT_FALSE(beside({&run, "h3", 1}).faults.at(0).blames_hosts);
  const Provenance elsewhere{.hosts = {"h3", "h4"}};
  EXPECT_TRUE(beside({&elsewhere, "h3", 7}).faults.at(0).blames_hosts);
}

// The counts are those of a run in which 2% of the packets towards h6 were dropped.
TEST_F(Disturbed, LossTowardsOneHostIsItsFault) {
  count_tcp({22, 57, 159, 67, 118, 31, 46, 244}, {0, 0, 0, 0, 0, 0, 387, 0});
  EXPECT_THAT(keys_of(judged()), ElementsAre("host h6 receive intermittent"));
  EXPECT_NEAR(the_only<cause::PacketLoss>(judged()).share, 0.02, 0.002);
  EXPECT_THAT(judged().warnings, IsEmpty());
  EXPECT_THAT(drained(), ElementsAre("h6"));
}

TEST_F(Disturbed, LossFromOneHostIsNotPutDownToItsBusiestPartner) {
  count_tcp({20, 20, 720, 60, 20, 20, 20, 20}, {15, 15, 0, 260, 15, 15, 15, 15});
  EXPECT_THAT(keys_of(judged()), ElementsAre("host h2 send intermittent"));
  count_tcp({80, 250, 720, 80, 80, 80, 80, 80}, {35, 35, 380, 150, 35, 35, 35, 35});
  EXPECT_THAT(keys_of(judged()), ElementsAre("host h2 both intermittent"));
}

TEST_F(Disturbed, LossThatPointsAtNoOneHostIsOnlyAWarning) {
  const std::vector<std::pair<Counts, Counts>> runs{
      {{21, 132, 19, 27, 148, 7, 20, 95}, {0, 2, 2}},                  // busy cores
      {{20, 900, 19, 27, 25, 7, 20, 15}, {0, 2, 2}},                   // one late acknowledger
      {{400, 20, 19, 27, 25, 7, 20, 15}, {0, 0, 0, 0, 0, 0, 200}},     // one path
      {{400, 20, 19, 27, 25, 7, 380, 15}, {190, 0, 0, 0, 0, 0, 200}},  // both ways
      {{400, 380, 420, 390, 20, 25, 20, 15}, {0, 0, 0, 0, 200, 180, 210, 190}},  // an uplink
      {{400, 380, 420, 390, 300, 500, 410, 350}, {200, 180, 210, 190, 200, 180, 260, 190}}};
  for (const auto& [retransmitted, out_of_order] : runs) {
    count_tcp(retransmitted, out_of_order);
    expect_a_pass();
    EXPECT_EQ(judged().warnings.size(), 1);
  }
}

TEST_F(Disturbed, LossIsNoFindingBesideRdmaOrWhereManyMaySendToOne) {
  count_tcp({22, 57, 159, 67, 118, 31, 46, 244}, {0, 0, 0, 0, 0, 0, 387, 0});
  run().criteria.reset();
  run().command = {"commgauge", "bench", "incast"};
  EXPECT_FALSE(shows<cause::PacketLoss>(judged()));
  run().command = {"commgauge", "links"};
  EXPECT_TRUE(shows<cause::PacketLoss>(judged()));
  for (RankInfo& one : run().ranks) one.routes = {{.transport = "RDMA", .nics = {"mlx5_0"}}};
  EXPECT_FALSE(shows<cause::PacketLoss>(judged()));
}

TEST_F(Disturbed, ARankThatDidNotRunIsNoBadCable) {
  slow_down("h5");
  give_all({30, 29, 0.1, 0});
  EXPECT_THAT(drained(), ElementsAre("h5"));
  using Kind = cause::RankStarved::Kind;
  for (const auto& [time, kind] : {std::pair{ProcessorTime{30, 6, 0.1, 24}, Kind::stopped},
                                   {ProcessorTime{30, 15, 15, 0}, Kind::queued}}) {
    rank(5).processor = time;
    const Assessment assessment = judged();
    EXPECT_THAT(keys_of(assessment), ElementsAre("host h5 both slow"));
    EXPECT_EQ(the_only<cause::RankStarved>(assessment).kind, kind);
    EXPECT_EQ(assessment.faults.at(0).action, Action::confirm_first);
    EXPECT_TRUE(assessment.faults.at(0).measured);
  }
}

TEST_F(Disturbed, ARankThatSlowedNothingFailsOnlyIfItWasStoppedForLong) {
  give_all({30, 29, 0.1, 0});
  for (const ProcessorTime& time : {ProcessorTime{30, 20, 0.1, 9}, {30, 3, 27, 0}}) {
    rank(5).processor = time;
    expect_a_pass();
    EXPECT_EQ(the_only<warning::ShortOfProcessor>(judged()).host, "h5");
  }
  rank(5).processor = {30, 6, 0.1, 24};
  EXPECT_THAT(the_only<cause::RankStarved>(judged()).ranks, ElementsAre("h5:0"));
}

TEST_F(Disturbed, RanksThatShareBusyCoresAlikeAreNoFinding) {
  give_all({30, 4, 16, 1});
  rank(5).processor = {30, 3, 24, 2};
  expect_a_pass();
  EXPECT_THAT(judged().warnings, IsEmpty());
  slow_down("h5");
  EXPECT_THAT(drained(), ElementsAre("h5"));
}

TEST(ProcessorWatch, TellsAStoppedProcessFromASleepingOne) {
  const auto is_seen_stopped = [](bool stops) {
    const pid_t child = fork();
    if (child == 0) {
      ProcessorWatch watch;
      usleep(stops ? 20'000 : 400'000);
      if (stops) raise(SIGSTOP);
      const ProcessorTime time = watch.finish();
      _exit(time.stopped_s > time.wall_s / 2 ? 1 : 0);
    }
    int status = 0;
    if (stops) {
      waitpid(child, &status, WUNTRACED);
      usleep(400'000);
      kill(child, SIGCONT);
    }
    waitpid(child, &status, 0);
    return WEXITSTATUS(status) == 1;
  };
  EXPECT_TRUE(is_seen_stopped(true));
  EXPECT_FALSE(is_seen_stopped(false));
}

TEST_F(Disturbed, AHostThatOnlyTheFirstCouldHaveHeardIsNotDrainedForItsSilence) {
  hang("gloo", {"h2"});
  EXPECT_THAT(keys_of(judged()), ElementsAre("pair h0,h2 both unreachable"));
  EXPECT_EQ(the_only<alternative::HostOrPathToFirst>(judged()).host, "h2");
  EXPECT_THAT(judged().decisions.excluded, ElementsAre("h2"));
  EXPECT_THAT(drained(), IsEmpty());
  hang("gloo", {"h0"});  // it heard none of the others
  EXPECT_THAT(drained(), ElementsAre("h0"));
  hang("mpi", {"h2"});
  EXPECT_THAT(drained(), ElementsAre("h2"));
}

TEST_F(Disturbed, HostsThatWentSilentTogetherAreOneFaultOfNoHost) {
  hang("mpi", {"h4", "h5", "h6"});
  EXPECT_THAT(keys_of(judged()), ElementsAre("group h4,h5,h6 both unreachable"));
  EXPECT_THAT(judged().decisions.excluded, IsEmpty());
  EXPECT_THAT(judged().decisions.cleared, ::testing::Not(::testing::Contains("h5")));
}

TEST_F(Disturbed, StrictFailsOnAWarningAndExcludesNobodyForIt) {
  EXPECT_EQ(judged({.strict = true}).decisions.verdict, Verdict::pass);
  rank(2).counters = {{"eth0 rx_errors", "7"}};
  expect_a_pass();
  const Assessment strict = judged({.strict = true});
  EXPECT_EQ(strict.decisions.verdict, Verdict::fail);
  EXPECT_THAT(keys_of(strict), ElementsAre("group h2 both warning"));
  EXPECT_THAT(strict.warnings, IsEmpty());
  EXPECT_THAT(strict.decisions.excluded, IsEmpty());
  EXPECT_THAT(strict.decisions.uncleared, ElementsAre("h2"));

  run().criteria.value().strict = true;
  slow_down("h5");
  EXPECT_THAT(keys_of(judged()), ElementsAre("host h5 both slow", "group h2 both warning"));
  EXPECT_THAT(drained(), ElementsAre("h5"));
}

}  // namespace
}  // namespace commgauge::testing
