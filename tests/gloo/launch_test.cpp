// How ranks find out that they are a job on Gloo, and where its results go.
#include "support/ranks.hpp"

namespace commgauge::testing {
namespace {

using GlooLaunch = RanksTest;

const std::string ping = "bench latency --sizes 8 -n 2";

TEST_F(GlooLaunch, OnlyRankZeroWritesAndNodesHaveTheirGivenNames) {
  const Results results = measure(3, "links --sizes 64K -n 2 --window 1");
  EXPECT_THAT(results.provenance.at(0).hosts, ElementsAre("h0", "h1", "h2"));
  EXPECT_THAT(results.provenance.at(0).libraries,
              AllOf(Contains(::testing::Key("gloo")), Not(Contains(::testing::Key("mpi")))));
  EXPECT_EQ(results.records.size(), 12);
  EXPECT_EQ(shell("ls -A h1 h2 | xargs; cat h[12]/*").out, "h1: err out h2: err out\n");
}

TEST_F(GlooLaunch, TheResultsComeBackOutOfALog) {
  ASSERT_EXIT_CODE(shell("mkdir pod; cd pod; $commgauge " + ping +
                         " --backend gloo --np 2 --out - --node-name gpu-7 >../log 2>&1"),
                   0);
  EXPECT_EQ(shell("ls -A pod").out, "");
  EXPECT_EQ(saved("log").records.at(0).src, Label("gpu-7:0"));
}

TEST_F(GlooLaunch, ABareCommandStartsItsOwnRanks) {
  const Outcome run = shell(fmt::format("$commgauge {} --launches 2 --format json {}", ping,
                                        build::has_mpi ? "--backend gloo" : ""));
  ASSERT_EXIT_CODE(run, 0);
  EXPECT_EQ(run.results().provenance.size(), 2);
  EXPECT_EQ(run.results().records.at(0).backend, BackendKind::gloo);
}

TEST_F(GlooLaunch, TorchrunsVariablesWinOverThoseThatItInherited) {
  for (const char* outer :
       {"SLURM_STEP_NUM_TASKS=1 SLURM_PROCID=0",
        "SLURM_STEP_NUM_TASKS=1 SLURM_PROCID=0 PMIX_RANK=0",
        "OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=0 TORCHELASTIC_RUN_ID=none"}) {
    const Outcome run = ranks(2, fmt::format("export {}; start_all {}; codes", outer, ping));
    EXPECT_EQ(run.out, "0 0 ") << outer << run.err;
  }
}

TEST_F(GlooLaunch, UnderTorchrunNpStartsNoJobOfItsOwn) {
  const Outcome run =
      ranks(2, "export TORCHELASTIC_RUN_ID=none; start_all " + ping + " --np 3; codes");
  EXPECT_EQ(run.out, "2 2 ");
  EXPECT_THAT(run.err, HasSubstr("the launcher started 2 ranks"));
}

TEST_F(GlooLaunch, EachWrongVariableIsNamed) {
  for (const auto& [change, message] :
       {std::pair{"-u RANK", "RANK is not set"},
        {"-u MASTER_ADDR", "MASTER_ADDR is not set"},
        {"-u MASTER_PORT", "MASTER_PORT is not set"},
        {"MASTER_PORT=65535", "MASTER_PORT is '65535'"},
        {"RANK=two", "RANK is 'two'"},
        {"WORLD_SIZE=-1", "WORLD_SIZE is '-1'"},
        {"WORLD_SIZE=1000000", "from 1 to 65536"},
        {"WORLD_SIZE=1", "a single rank"},
        {"RANK=2", "RANK is '2'; give a whole number from 0 to 1"},
        {"COMMGAUGE_NODE_NAME='a;b'", "COMMGAUGE_NODE_NAME: 'a;b' is not a host's name"}}) {
    const Outcome run = ranks(2, fmt::format("export RANK=0; env {} $commgauge links", change));
    EXPECT_EQ(run.code, 2) << change;
    EXPECT_THAT(run.err, HasSubstr(message));
  }
}

TEST_F(GlooLaunch, AnInterfaceThatOneHostLacksStopsAll) {
  const Outcome run = ranks(
      2, "GLOO_SOCKET_IFNAME=lo start 0 links; GLOO_SOCKET_IFNAME=none9 start 1 links; codes");
  EXPECT_EQ(run.out, "2 2 ");
  EXPECT_THAT(folder.read("h0/err"), HasSubstr("on h1, no interface 'none9'"));
}

}  // namespace
}  // namespace commgauge::testing
