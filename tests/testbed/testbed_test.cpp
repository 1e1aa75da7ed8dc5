#include "support/testbed.hpp"
#include "analysis/load/congestion.hpp"
#include "results/statistics.hpp"
#include "support/checked.hpp"
#include "support/facts.hpp"

namespace commgauge::testing {
namespace {

class Testbed : public TestbedTest {
 protected:
  void SetUp() override {
    if (!open_mpi) GTEST_SKIP() << "MPICH's TCP transport hangs in MPI_Finalize among many hosts";
    TestbedTest::SetUp();
  }
};

class TestbedOfTwo : public TestbedTest {
 protected:
  // MPICH's TCP transport may hang in MPI_Finalize, once the results are saved.
  Record measure(const std::string& arguments) {
    const Outcome outcome = run(arguments);
    EXPECT_TRUE(outcome.code == 0 || !open_mpi) << outcome.err;
    const Results results = saved("result.json");
    EXPECT_TRUE(is_complete(results)) << outcome.err;
    return results.records.at(0);
  }
};

TEST_F(TestbedOfTwo, BandwidthIsTheCap) {
  start("2");
  const Record record = measure("bench bandwidth --sizes 1M --window 4 --budget 3 --timeout 10");
  EXPECT_NEAR(algbw_GBps(record).value(), payload_GBps, 0.03 * payload_GBps);
}

TEST_F(Testbed, IncastReadsTheReceiversCap) {
  start("4", {"rx 0 200"});
  ASSERT_EXIT_CODE(run("bench incast --sizes 2M --budget 2"), 0);
  EXPECT_NEAR(algbw_GBps(saved("result.json").records.at(0)).value(), payload_GBps / 2,
              0.05 * payload_GBps / 2);
}

TEST_F(Testbed, AThinUplinkShowsAsCongestionAndAsTheBisection) {
  start("4 2", {"uplink 200"});
  ASSERT_EXIT_CODE(run("congestion --budget 8"), 0);
  const Results results = saved("result.json");
  const CongestionSummary summary = summarize_congestion(results).at(0);
  // Shared processors slow a message too, but only a queue holds it for milliseconds.
  const Impact& latency = summary.impacts.at(0);
  EXPECT_GT(latency.loaded->details->p99_us.value(), 1000);
  EXPECT_GT(latency.mean.value(), 2);
  EXPECT_THAT(latency.load_GBps.value(),
              AllOf(::testing::Gt(payload_GBps / 4), ::testing::Lt(payload_GBps)));
  EXPECT_NEAR(total_GBps(*summary.bisection), payload_GBps / 2, 0.05 * payload_GBps / 2);
}

TEST_F(Testbed, LinksReadTheCap) {
  start("8");
  const Outcome outcome = run("links");
  ASSERT_EXIT_CODE(outcome, 0);
  std::vector<double> rates;
  for (const Record& record : records_of(saved("result.json"), Operation::bandwidth))
    rates.push_back(algbw_GBps(record).value());
  ASSERT_EQ(rates.size(), 56);
  EXPECT_NEAR(median(rates), payload_GBps, 0.03 * payload_GBps);
  EXPECT_LT(std::ranges::max(rates), 1.05 * payload_GBps);
}

TEST_F(Testbed, TheReadmesLaunchNamesASlowHostThatAStepThenPaysFor) {
  start("8", {"tx 2 100"});
  const Outcome launch = rig(
      R"sh(run $(sed -n "s|^    mpirun \(.*\)build/|\1$build/|p" $source/README.md) --out result.json)sh");
  ASSERT_EXIT_CODE(launch, 1);
  EXPECT_THAT(folder.read("result.html"), HasSubstr("<b>h2 is slow to send</b>"));
  EXPECT_THAT(shell("$commgauge step $source/examples/workload.txt --from result.json").out,
              ContainsRegex("leaves h2 with 2[45]% of the normal bandwidth"));
}

TEST_F(TestbedOfTwo, SmallMessagesFillTheLink) {
  start("2");
  const Record record = measure("messages --payload int64 --budget 4 --timeout 10");
  // Half of the messages cross the link.
  EXPECT_NEAR(rates_per_node(record).payload_GBps.value() / 2, payload_GBps, 0.1 * payload_GBps);
}

TEST_F(Testbed, TheMailboxRoutesAmongHosts) {
  ASSERT_EQ(rig("up 3").code, 0);
  const std::string launch = environment() + "TESTBED_PPN=2 \"$source/tests/rigs/testbed.sh\" run ";
  const Outcome cases = shell(launch + "$build/tests/mailbox_cases --gtest_brief=1");
  ASSERT_EXIT_CODE(cases, 0);
  EXPECT_EQ(count_in(cases.out, "PASSED"), 6);

  const Outcome routed =
      shell(launch + "$commgauge messages --routing node -n 3000 --batches 2 --format json");
  ASSERT_EXIT_CODE(routed, 0);
  const Record numbers = routed.results().records.at(0);
  EXPECT_EQ(numbers.method->routing, Routing::node);
  EXPECT_NEAR(numbers.details->network_bytes.value(), 8 * 2 / 3.0, 0.2);
}

TEST_F(Testbed, AHealthyClusterPasses) {
  start("8");
  const Outcome outcome = run("check --budget 8 --expect 400Mb/s");
  ASSERT_EXIT_CODE(outcome, 0);
  EXPECT_THAT(saved("result.json").provenance.at(0).ranks.at(5).routes,
              ElementsAre(Route{.transport = "Socket", .nics = {"data0"}}));
  EXPECT_GT(saved("result.json").provenance.at(0).ranks.at(5).processor.value().running_s, 0);
}

TEST_F(Testbed, SeveralFaultsAreNamedExactly) {
  start("8", {"tx 0 100", "rx 5 200", "pair 6 1 100"});
  const Outcome outcome = run("check --budget 10 --healthy-hosts good");
  ASSERT_EXIT_CODE(outcome, 1);
  EXPECT_THAT(keys_of(verdict()),
              ElementsAre("host h0 send slow", "host h5 receive slow", "pair h6,h1 send slow"));
  for (const Fault& fault : verdict().faults) EXPECT_TRUE(fault.remeasured);
  EXPECT_THAT(outcome.out, HasSubstr("--exclude=h0,h1,h5"));
  EXPECT_EQ(folder.read("good"), "h2\nh3\nh4\nh6\nh7\n");
}

TEST_F(Testbed, ASharedUplinkIsAPropertyAndASlowOneAFault) {
  start("8 2", {"uplink 400"});
  const Outcome shared = run("check --budget 10 --largest 1K --expect-across 100Mb/s -v");
  ASSERT_EXIT_CODE(shared, 0);
  EXPECT_THAT(shared.out, HasSubstr("oversubscribed"));
  EXPECT_NEAR(verdict().tiers.back().GBps.value(), payload_GBps / 4, 0.2 * payload_GBps / 4);
  ASSERT_EXIT_CODE(shell("$commgauge diagnose result.json --expect-across 400Mb/s"), 1);
  ASSERT_EXIT_CODE(rig("shape uplink 100"), 0);
  ASSERT_EXIT_CODE(run("check --budget 12 --largest 1K"), 1);
  EXPECT_THAT(keys_of(verdict()), ElementsAre("group h4,h5,h6,h7 both slow"));
}

TEST_F(Testbed, PlaceFindsTheSwitchesOfHostsInAnyOrder) {
  start("8 2", {"uplink 400"});
  // In a single run, one disturbed round can hide so small a leaf.
  ASSERT_EXIT_CODE(run("links --budget 6"), 0);
  ASSERT_EXIT_CODE(shell("mv result.json first.json"), 0);
  ASSERT_EXIT_CODE(run("links --budget 6"), 0);
  // By these names, neighbours lie on different switches.
  const Outcome placed = shell(
      "$commgauge show first.json result.json --format csv | sed -E 's/\\bh([0-3])\\b/n\\1a/g; "
      "s/\\bh4\\b/n0b/g; "
      "s/\\bh5\\b/n1b/g; s/\\bh6\\b/n2b/g; s/\\bh7\\b/n3b/g' >renamed.csv\n"
      "$commgauge place renamed.csv --nodes 4");
  ASSERT_EXIT_CODE(placed, 0);
  EXPECT_THAT(placed.out, ContainsRegex("^((n.a\n){4}|(n.b\n){4})$"));
}

TEST_F(Testbed, TheRunGoesOnPastADeadPair) {
  start("5", {"blackhole 1 3", "tx 2 100"});
  const Outcome outcome = run("check --budget 6 --timeout 30");
  ASSERT_EXIT_CODE(outcome, 1);
  EXPECT_THAT(keys_of(verdict()), ElementsAre("pair h1,h3 both unreachable", "host h2 send slow"));
  EXPECT_TRUE(is_complete(saved("result.json")));
}

// As when UCX ends the job. The first call for a host's name is the reachability pass's own.
TEST_F(Testbed, ADeadPairIsToldAndSavedBeforeAnythingElseIsTried) {
  start("4", {"blackhole 1 3"});
  const Outcome outcome =
      rig("run env LD_PRELOAD=$build/tests/mpi_faults.so FAULT=crash FAULT_RANK=0 "
          "FAULT_CALL=MPI_Get_processor_name FAULT_AFTER=1 $commgauge check --timeout 20 --out "
          "result.json");
  EXPECT_THAT(outcome.err, HasSubstr("The path between h1 and h3 carries no traffic"));
  EXPECT_THAT(keys_of(verdict()), ElementsAre("pair h1,h3 both unreachable"));
}

TEST_F(Testbed, TheRunGoesOnWithoutItsFirstHost) {
  start("4", {"blackhole 0 1", "blackhole 0 2", "blackhole 0 3"});
  const Outcome outcome = run("check --budget 4 --timeout 30");
  ASSERT_EXIT_CODE(outcome, 1);
  EXPECT_THAT(keys_of(verdict()), ElementsAre("host h0 both unreachable"));
  EXPECT_THAT(verdict().decisions.cleared, ElementsAre("h1", "h2", "h3"));
}

TEST_F(Testbed, APortWithASmallMtuIsNamedAndTheRunGoesOn) {
  start("4", {"mtu 2 1500"});
  const Outcome outcome = run("check --budget 2 --timeout 20 --healthy-hosts good");
  ASSERT_EXIT_CODE(outcome, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("1. h2 drops large messages"), HasSubstr("MTU"),
                                 HasSubstr("--exclude=h2\n")));
  EXPECT_EQ(folder.read("good"), "h0\nh1\nh3\n");
}

TEST_F(Testbed, AHostThatFallsAfterTheLinksIsNamed) {
  start("4");
  const Outcome outcome = shell(environment() + R"(rig=$source/tests/rigs/testbed.sh
      $rig run $commgauge check --budget 4 -v --out result.json 2> >(tee /dev/stderr |
        { grep -m 1 -q 'collectives on' && $rig shape tx 2 40; cat >/dev/null; }))");
  ASSERT_EXIT_CODE(outcome, 1);
  EXPECT_THAT(keys_of(verdict()), ElementsAre("host h2 send slow"));
}

TEST_F(Testbed, LinksAloneTimeOutOnADeadPair) {
  start("4", {"blackhole 1 3"});
  const Outcome outcome = run("links --timeout 3");
  ASSERT_EXIT_CODE(outcome, 3);
  EXPECT_THAT(outcome.err, HasSubstr("timed out"));
}

TEST_F(Testbed, LossAndAnOddMtuAreReported) {
  start("4", {"loss 2 3"});
  ASSERT_EXIT_CODE(rig("exec 1 ip link set mgmt0 mtu 1500"), 0);
  ASSERT_EXIT_CODE(run("check --budget 5"), 1);
  EXPECT_NEAR(the_only<cause::PacketLoss>(verdict()).share, 0.03, 0.02);
  EXPECT_THAT(verdict().decisions.excluded, ElementsAre("h2"));
  EXPECT_THAT(facts_in<warning::OddSetUp>(verdict()),
              Contains(AllOf(Field(&warning::OddSetUp::holders, ElementsAre("h1")),
                             Field(&warning::OddSetUp::value, ElementsAre("1500")))));
}

class Slurm : public TestbedTest {
 protected:
  void SetUp() override {
    if (shell("PATH=$PATH:/usr/sbin command -v slurmctld").code != 0)
      GTEST_SKIP() << "Slurm is not installed";
    TestbedTest::SetUp();
    if (IsSkipped()) return;
    start("2");
    ASSERT_EQ(slurm("up").code, 0);
  }

  Outcome slurm(const std::string& command) {
    return shell(environment() + "\"$source/tests/rigs/slurm.sh\" " + command);
  }

  // MPICH's TCP transport may hang there, once the results are saved.
  [[nodiscard]] bool hung_in_finalize(const Outcome& outcome, const std::string& log) const {
    return !open_mpi && outcome.code == 3 &&
           log.find("waiting in shut-down (MPI_Finalize)") != std::string::npos;
  }

  const std::string right = open_mpi ? "pmix" : "pmi2";
};

TEST_F(Slurm, SrunAndTheExampleBatchScriptWork) {
  const Outcome direct = slurm("srun -N2 --mpi=" + right +
                               " $commgauge links --budget 1 --timeout 15 --out result.json");
  ASSERT_TRUE(direct.code == 0 || hung_in_finalize(direct, direct.err)) << direct.err;
  EXPECT_TRUE(is_complete(saved("result.json")));
  EXPECT_EQ(saved("result.json").provenance.at(0).slurm.at("cluster"), "testbed");

  const Outcome batch =
      slurm("env COMMGAUGE=$commgauge SLURM_MPI_TYPE=" + right +
            " sbatch -W -N2 \"$source/examples/check.sbatch\" --budget 3 --timeout 15");
  const std::string log = folder.read("commgauge-2.out");
  ASSERT_TRUE(batch.code == 0 || hung_in_finalize(batch, log)) << log;
  EXPECT_THAT(log, HasSubstr("PASS"));
  EXPECT_EQ(folder.read("healthy-2.txt"), "h0\nh1\n");
  EXPECT_EQ(saved("commgauge-2.json").provenance.at(0).criteria.value().topology,
            (Topology{{"h0", "leaf0"}, {"h1", "leaf1"}}));
}

// On two nodes and with small sizes. Slurm hands out the GPUs, which the doubles then stand for.
TEST_F(Slurm, EverySrunLineOfTheManualTestsTheGpus) {
  if (!open_mpi || shell("test -e $build/tests/nccl").code != 0)
    GTEST_SKIP() << "it needs Open MPI and the doubles";
  folder.write("topology.conf", "SwitchName=s Nodes=h[0-1]\n");
  folder.write(
      "rank",
      "LD_LIBRARY_PATH=$1/tests/cuda:$1/tests/nccl LD_PRELOAD=$1/tests/mpi_faults.so "
      "COMMGAUGE_NODE_NAME=h$((SLURM_PROCID / 8)) "
      "RANKS_PER_HOST=8 FAKE_GPUS=0 FAKE_CLUSTER=healthy exec \"$1/commgauge\" \"${@:2}\"\n");
  std::istringstream lines(
      shell(R"(cat "$source"/README.md "$source"/docs/{.,*}/*.md | sed -z 's/\\\n *//g' |
      sed -n 's/^    srun /srun /p' | sed -E 's/-N[0-9]+/-N2/; s|/etc/slurm/||; s/ --out [^ ]+//
                                              s/ (build.)?commgauge / bash rank $build /')")
          .out);
  int count = 0;
  for (std::string line; std::getline(lines, line); ++count) {
    const Outcome outcome = slurm(line +
                                  " -n 1 -w 1 --window 1 --link-size 64K --largest 1K --buffers "
                                  "reused --rounds 3 --out r.json");
    const Results results = saved("r.json");
    EXPECT_TRUE(is_complete(results)) << line << outcome.err;
    EXPECT_THAT(facts_in<reason::LoadedRailsJudged>(assess(results)),
                Contains(Field(&reason::LoadedRailsJudged::endpoints, 16)))
        << line;
  }
  EXPECT_GE(count, 2);
}

TEST_F(Slurm, TheWrongMpiFlagIsCaught) {
  for (const char* wrong : {"none", open_mpi ? "pmi2" : "pmix"}) {
    const Outcome outcome = slurm(fmt::format("srun -N2 --mpi={} $commgauge check", wrong));
    ASSERT_EXIT_CODE(outcome, 2);
    EXPECT_EQ(count_in(outcome.err, "--mpi=" + right), 1) << outcome.err;
  }
}

TEST_F(Slurm, PlainSrunRunsOnGlooIfAskedTo) {
  if (!build::has_gloo) GTEST_SKIP() << "this build has no Gloo";
  const Outcome outcome = slurm(
      "srun -N2 --ntasks-per-node=2 --mpi=none $commgauge bench allreduce --sizes 1K -n 2 "
      "--backend gloo --out result.json");
  ASSERT_EXIT_CODE(outcome, 0);
  const Record record = saved("result.json").records.at(0);
  EXPECT_EQ(std::tuple(record.backend, record.ranks, record.nodes),
            std::tuple(BackendKind::gloo, 4, 2));
}

}  // namespace
}  // namespace commgauge::testing
