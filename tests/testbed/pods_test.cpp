// The testbed without MPI: under torchrun, and as pods that have only its variables.
#include "results/statistics.hpp"
#include "support/checked.hpp"
#include "support/testbed.hpp"

namespace commgauge::testing {
namespace {

class Pods : public TestbedTest {
 protected:
  void SetUp() override {
    if (!build::has_gloo) GTEST_SKIP() << "this build has no Gloo";
    TestbedTest::SetUp();
  }

  std::string codes() { return shell("cat h?/code | xargs").out; }
  std::vector<std::string> findings(const std::string& file = "h0/r.json") {
    return keys_of(diagnose(saved(file)));
  }
};

class PodsUnderTorchrun : public Pods {
 protected:
  void SetUp() override {
    if (shell("command -v torchrun").code != 0) GTEST_SKIP() << "torchrun is not installed";
    Pods::SetUp();
  }

  // torchrun itself exits 1 whatever its ranks gave.
  std::string codes_of_ranks() {
    return shell("grep -ho 'failed (exitcode: [-0-9]*' h?/log | grep -o '[-0-9]*$' | xargs").out;
  }
};

TEST_F(Pods, LinksReadTheCap) {
  start("4");
  ASSERT_EXIT_CODE(rig("pods $commgauge links --budget 3 --out r.json"), 0);
  const Results results = saved("h0/r.json");
  std::vector<double> rates;
  for (const Record& record : records_of(results, Operation::bandwidth))
    rates.push_back(algbw_GBps(record).value());
  ASSERT_EQ(rates.size(), 12);
  EXPECT_NEAR(median(rates), payload_GBps, 0.02 * payload_GBps);
  EXPECT_THAT(
      results.provenance.at(0).ranks.at(2).routes,
      ElementsAre(Route{.backend = BackendKind::gloo, .transport = "Socket", .nics = {"data0"}}));
}

TEST_F(PodsUnderTorchrun, ASlowSenderAndABlackHoleAreNamed) {
  start("5", {"blackhole 1 3", "tx 2 100"});
  const Outcome run =
      rig("torchrun $commgauge check --budget 4 --timeout 30 --largest 1K --out r.json");
  EXPECT_THAT(findings(), ElementsAre("pair h1,h3 both unreachable", "host h2 send slow"))
      << run.err;
  EXPECT_TRUE(is_complete(saved("h0/r.json")));
  EXPECT_EQ(codes_of_ranks(), "1 1 1 1 1\n");
}

// torchrun then signals the rank beside it, which must not hide the cause.
TEST_F(PodsUnderTorchrun, AKilledRankIsNamed) {
  start("2");
  folder.write(
      "rank",
      R"sh(if [ $RANK = 3 ]; then (until grep -qs 'commgauge: measuring links' ../h0/log; do sleep 0.1; done; kill -KILL $$) & fi
      exec "$@")sh");
  const Outcome run = shell(environment() +
                            "TESTBED_PPN=2 $source/tests/rigs/testbed.sh torchrun sh ../rank "
                            "$commgauge check -v --out r.json");
  EXPECT_THAT(saved("h0/r.json").provenance.at(0).state_detail, HasSubstr("rank 3 on h1 died"))
      << run.err;
  EXPECT_THAT(codes_of_ranks(), ContainsRegex("^3 (3|-9)\n"));
}

// It still hosts the meeting, over the other network.
TEST_F(Pods, TheRunGoesOnWithoutRankZero) {
  start("4", {"blackhole 0 1", "blackhole 0 2", "blackhole 0 3"});
  rig("pods $commgauge check --budget 1 --timeout 4 --largest 1K --out r.json");
  EXPECT_EQ(codes(), "1 1 1 1\n");
  EXPECT_THAT(findings("h1/r.json"), ElementsAre("host h0 both unreachable"));
}

TEST_F(Pods, APortWithASmallMtuIsNamed) {
  start("4", {"mtu 2 1500"});
  EXPECT_THAT(rig("pods $commgauge check --budget 1 --timeout 4 --largest 1K").out,
              HasSubstr("1. h2 drops large messages"));
  EXPECT_EQ(codes(), "1 1 1 1\n");
}

TEST_F(Pods, LinksAloneSayWhichConnectionHangs) {
  start("3", {"blackhole 1 2"});
  ASSERT_EXIT_CODE(rig("pods $commgauge links --timeout 1"), 3);
  EXPECT_THAT(folder.read("h0/log"),
              ContainsRegex("on h1 is waiting for rank 2 on h2|on h2 is waiting for rank 1 on h1"));
}

TEST_F(Pods, RanksThatMeetAndCannotConnectSaySoAtOnce) {
  start("3");
  rig("pods env GLOO_SOCKET_IFNAME=lo $commgauge check --timeout 2 --budget 600");
  EXPECT_EQ(codes(), "3 3 3\n");
  EXPECT_THAT(folder.read("h0/log"), HasSubstr("Check GLOO_SOCKET_IFNAME"));
}

// The meeting shares the network that fails, as in a pod.
TEST_F(Pods, RankZeroDoesNotBlameAllOthersWhenItIsCutOff) {
  start("4");
  const Outcome run = shell(environment() + R"sh(rig=$source/tests/rigs/testbed.sh
      $rig pods env MASTER_ADDR=10.77.0.1 $commgauge check -v --timeout 2 --soak 60s --out r.json &
      until grep -qs links h0/log; do sleep 0.1; done; sleep 1
      $rig shape loss 0 99.99; wait)sh");
  EXPECT_THAT(diagnose(saved("h0/r.json")).excluded_hosts, ElementsAre("h0")) << run.err;
}

TEST_F(Pods, ASoakNamesTheHostThatDipsThoughItIsInterrupted) {
  start("4");
  shell(environment() + R"sh(rig=$source/tests/rigs/testbed.sh
      $rig pods sh -c 'echo $$ >pid; exec "$@"' - $commgauge check -v --soak 40s --budget 1 \
        --link-size 256K --window 2 --out r.json &
      until grep -qs soak h0/log || [ -e h0/code ]; do sleep 0.1; done
      $rig flap rx 2 0.8 2
      until grep -Eqs '"count": ?[3-9]' h0/r.json || [ -e h0/code ]; do sleep 0.1; done
      kill $(cat h0/pid); wait)sh");
  const Results results = saved("h0/r.json");
  EXPECT_EQ(results.provenance.at(0).state, RunState::interrupted);
  EXPECT_THAT(findings(), ElementsAre("host h2 receive intermittent"));
  const Soak& soak = results.provenance[0].soaks.at(0);
  EXPECT_GT(soak.busy_share, 0.7);
  EXPECT_NEAR(soak.series.at(0).longest_s, 0.8, 0.4);
  EXPECT_EQ(folder.read("h0/code"), "1\n");
}

// Rank 0 calls itself localhost, and only the connections of torchrun show where the others call.
TEST_F(PodsUnderTorchrun, RankZeroListensOnTheNetworkOfTheJobAlone) {
  start("2");
  folder.write("rank", R"sh(if [ $RANK = 0 ]; then
        export MASTER_ADDR=localhost
        (until ss -Hltn sport = $((MASTER_PORT + 1)) | grep -v '127.0\|::1' >../ports; do sleep 0.1; done) &
      else until [ -s ../ports ]; do sleep 0.1; done; fi
      exec "$@")sh");
  ASSERT_EXIT_CODE(rig("torchrun sh ../rank $commgauge bench barrier -n 2"), 0);
  EXPECT_THAT(shell("awk '{print $4}' ports").out,
              ::testing::MatchesRegex("10\\.[0-9.]*:[0-9]*\n"));
}

// The torchrun of PyTorch 2.4 and 2.5 names the host of its store there.
TEST_F(Pods, RankZeroIsFoundThoughMasterAddrNamesAnotherHost) {
  start("3");
  const std::string pods =
      "pods env MASTER_ADDR=h1 TORCHELASTIC_RUN_ID=a TORCHELASTIC_USE_AGENT_STORE=True "
      "LOCAL_WORLD_SIZE=1 ";
  const Outcome run = rig(pods + "$commgauge bench barrier -n 2 --timeout 10 --out r.json");
  ASSERT_EQ(codes(), "0 0 0\n") << run.err;
  EXPECT_THAT(saved("h0/r.json").provenance.at(0).hosts, ElementsAre("h0", "h1", "h2"));
  rig(pods + "sh -c '[ $RANK != 0 ] || exec \"$@\"' - $commgauge bench barrier --timeout 1");
  EXPECT_THAT(folder.read("h0/log"), HasSubstr("TORCH_DISABLE_SHARE_RDZV_TCP_STORE=1"));
}

// With no GLOO_SOCKET_IFNAME, they use the network over which they met.
TEST_F(Pods, TheScriptOfTheExampleJobStartsEveryRank) {
  start("2");
  const Outcome run = shell(environment() + R"sh(
      sed -n '/^ *- |$/,/^ *- sh$/s/^ \{14\}//p' $source/examples/check-job.yaml >script
      echo 'JOB_COMPLETION_INDEX=$RANK COMMGAUGE_NODE_NAME=node$RANK exec sh ../script "$@"' >pod
      PATH=$build:$PATH NODES=2 RANKS_PER_NODE=3 GLOO_SOCKET_IFNAME= \
        $source/tests/rigs/testbed.sh pods sh ../pod links --sizes 1M -n 4 --window 1 --out -)sh");
  ASSERT_EXIT_CODE(run, 0);
  const Provenance job = run.results().provenance.at(0);
  EXPECT_THAT(job.hosts, ElementsAre("node0", "node1"));
  EXPECT_THAT(job.ranks.at(3).routes.at(0).nics, ElementsAre("mgmt0"));
}

}  // namespace
}  // namespace commgauge::testing
