// `check` on SimGrid's fat tree, at 100 Gbit/s with static routes.
#include <fmt/ranges.h>

#include "analysis/load/congestion.hpp"
#include "support/facts.hpp"
#include "support/shell.hpp"
#include "support/workloads.hpp"

namespace commgauge::testing {
namespace {

class Simulated : public ShellTest {
 protected:
  // Sixteen hosts of two rails, cabled in no order to leaves of four.
  Assessment on_rails(const std::string& settings, const std::string& command) {
    shell(settings +
          " SIM_RAILS=2 SIM_HOSTS_PER_LEAF=4 SIM_SHUFFLE=1 \"$source/tests/rigs/simulate.sh\" "
          "$build/tests/fat_tree.so 16 $commgauge " +
          command + " --endpoints rails -n 2 -w 0 --window 1 --out r.json");
    return assess(saved("r.json"));
  }

  // Four leaves of eight hosts.
  Assessment sample(const std::string& settings, int rounds) {
    shell(fmt::format(
        "{} SIM_HOSTS_PER_LEAF=8 \"$source/tests/rigs/simulate.sh\" $build/tests/fat_tree.so 32 "
        "$commgauge check --rounds {} -n 2 -w 0 --window 1 --link-size 256K --largest 1K --out "
        "r.json",
        settings, rounds));
    return assess(saved("r.json"));
  }

  // 64 hosts, on four leaves and sixteen spines.
  Assessment check(const std::string& settings) {
    const Outcome run =
        shell(settings +
              " \"$source/tests/rigs/simulate.sh\" $build/tests/fat_tree.so 64 $commgauge"
              " check -n 2 -w 0 --window 1 --link-size 256K --largest 1K --out r.json");
    Assessment assessment = assess(saved("r.json"));
    EXPECT_EQ(run.code, assessment.faults.empty() ? 0 : 1) << run.err << run.out;
    return assessment;
  }
};

TEST_F(Simulated, AHealthyTreePassesDespiteCollisions) {
  const Assessment assessment = check("");
  EXPECT_EQ(assessment.decisions.verdict, Verdict::pass);
  EXPECT_EQ(assessment.tiers.at(0).pairs + assessment.tiers.at(1).pairs, 64 * 63);
  // The message, and then its acknowledgement, cross two links of 1 us.
  EXPECT_NEAR(assessment.tiers.at(0).GBps.value(), 262.144 / (262.144 / 12.5 + 4), 0.05);
}

// The schedule makes more flows meet on one of three leaves than on the others.
TEST_F(Simulated, UnevenCollisionsAreNoSlowUplink) {
  for (const int spines : {4, 8}) {
    EXPECT_TRUE(exited_with(
        shell(fmt::format("SIM_HOSTS_PER_LEAF=8 SIM_LEAVES=3 SIM_SPINES={} "
                          "\"$source/tests/rigs/simulate.sh\" $build/tests/fat_tree.so 24 "
                          "$commgauge check -n 2 -w 0 --window 1 --link-size 1M --largest 1K",
                          spines)),
        0));
  }
}

TEST_F(Simulated, CollisionsOnRailsPass) {
  const Assessment links = on_rails("", "links --sizes 256K");
  EXPECT_EQ(links.decisions.verdict, Verdict::pass);
  EXPECT_LT(the_only<property::Collisions>(links).usual_share, 0.7);
  EXPECT_EQ(links.switches.size(), 8);
  EXPECT_EQ(on_rails("", "check --link-size 256K --largest 1K").decisions.verdict, Verdict::pass);
}

TEST_F(Simulated, ANicIsNamedAloneAmongCollisions) {
  for (const char* command : {"links --sizes 256K", "check --link-size 256K --largest 1K"})
    EXPECT_THAT(keys_of(on_rails("SIM_DEGRADE=11:1:0=60", command)),
                ElementsAre("host node-5:1 send slow"));
}

TEST_F(Simulated, ASampleFindsAPortThatBusyUplinksHide) {
  EXPECT_THAT(keys_of(sample("SIM_SPINES=2 SIM_DEGRADE=21:0:0=50", 5)),
              ElementsAre("host node-21 send slow"));
  EXPECT_THAT(keys_of(sample("SIM_SPINES=2 SIM_SHUFFLE=3", 5)), IsEmpty());
}

TEST_F(Simulated, ASampleDoesNotDrainAHostForItsUplink) {
  EXPECT_THAT(sample("SIM_SPINES=4 SIM_DEGRADE=0:21:2=50", 3).faults,
              AllOf(Not(IsEmpty()), Each(Field(&Fault::action, Not(Action::drain)))));
}

TEST_F(Simulated, AReplayTakesAsLongAsCheckPredicts) {
  folder.write("w.txt", mixed_workload(256 * kibibyte, 20'000, 2, 4));
  const Outcome run = shell(
      "simulate() { SIM_HOSTS_PER_LEAF=8 \"$source/tests/rigs/simulate.sh\" "
      "$build/tests/fat_tree.so 16 $commgauge \"$@\"; }\n"
      "simulate check -n 2 -w 0 --window 1 --link-size 256K --largest 1M --out r.json >/dev/null\n"
      "simulate step w.txt --replay --from r.json -n 1");
  ASSERT_EXIT_CODE(run, 0);
  EXPECT_THAT(run.out, ContainsRegex("[ \n][0-4]\\..%[ \n]too[ \n](low|high)"));
}

TEST_F(Simulated, PlantedFaultsAreNamedExactly) {
  std::vector<std::string> leaf;
  for (int host = 16; host < 32; ++host) leaf.push_back(fmt::format("node-{}", host));
  EXPECT_THAT(keys_of(check("SIM_DEGRADE=37:0:0=25,20:0:3=50,17:5:1=20")),
              UnorderedElementsAre("host node-37 send slow", "host node-0 receive slow",
                                   fmt::format("group {} send slow", fmt::join(leaf, ","))));
}

class SimulatedLoad : public ShellTest {
 protected:
  Results run(const std::string& settings, int hosts, const std::string& arguments) {
    const Outcome outcome =
        shell(fmt::format("{} \"$source/tests/rigs/simulate.sh\" $build/tests/fat_tree.so {} "
                          "$commgauge {} --out r.json",
                          settings, hosts, arguments));
    EXPECT_TRUE(exited_with(outcome, 0));
    return saved("r.json");
  }
};

TEST_F(SimulatedLoad, LinksThatTheLoadDoesNotTouchReadOne) {
  const Results results = run("", 5, "congestion");
  const CongestionSummary summary = summarize_congestion(results).at(0);
  ASSERT_EQ(summary.impacts.size(), 3);
  for (const Impact& impact : summary.impacts) {
    EXPECT_NEAR(impact.time.value, 1, 0.001);
    EXPECT_NEAR(impact.p99.value().value, 1, 0.001);
    EXPECT_GT(impact.load_GBps.value(), 1);
  }
  EXPECT_NEAR(summary.oversubscription.value().value, 1, 0.01);
}

// Two leaves of four hosts, cabled in no order, and one uplink each.
TEST_F(SimulatedLoad, TheSearchFindsTheNarrowestCut) {
  const Results results =
      run("SIM_HOSTS_PER_LEAF=4 SIM_SPINES=1 SIM_SHUFFLE=2", 8, "congestion -n 1");
  const CongestionSummary summary = summarize_congestion(results).at(0);
  EXPECT_NEAR(total_GBps(*summary.bisection), 12.5, 0.5);
  EXPECT_NEAR(summary.oversubscription.value().value, 4, 0.2);
}

TEST_F(SimulatedLoad, TheBusiestLinkSetsTheTime) {
  const Results results = run("", 4, "bench incast alltoallv --skew 1 --async --sizes 10M -n 2");
  EXPECT_NEAR(algbw_GBps(results.records.at(0)).value(), 12.5, 0.1);
  // The first rank gets 12/25 of what each of three others sends.
  EXPECT_NEAR(algbw_GBps(results.records.at(1)).value(), 12.5 / (3 * 0.48), 0.1);
}

TEST_F(SimulatedLoad, TheMailboxDeliversOnEitherRoute) {
  for (const std::string routing : {"direct", "node"}) {
    const Results results = run(
        "SIM_PPN=2", 3, "messages --payload int64 --count 1000 --batches 1 --routing " + routing);
    EXPECT_EQ(results.records.at(0).status, Status::ok);
    EXPECT_NEAR(results.records.at(0).details->network_bytes.value(), 8 * 2 / 3.0, 0.3);
  }
}

TEST_F(SimulatedLoad, WhatGoesOnByItselfIsAllHidden) {
  EXPECT_GT(
      run("", 4, "bench alltoall --overlap --sizes 1M -n 2").records.at(0).details->overlap.value(),
      0.99);
}

}  // namespace
}  // namespace commgauge::testing
