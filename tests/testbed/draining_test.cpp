// The scripts of examples/slurm, under a real Slurm.
#include "support/checked.hpp"
#include "support/gpu_host.hpp"
#include "support/testbed.hpp"

namespace commgauge::testing {
namespace {

class Draining : public TestbedTest {
 protected:
  void SetUp() override {
    if (!open_mpi || !build::has_gloo ||
        shell("PATH=$PATH:/usr/sbin command -v slurmctld").code != 0)
      GTEST_SKIP() << "it needs Slurm, Open MPI and Gloo";
    TestbedTest::SetUp();
  }

  // Node h2 sends at a quarter of its rate.
  void start_slurm(const std::string& configuration, const std::string& settings, int nodes = 4) {
    start(std::to_string(nodes), {"tx 2 100"});
    folder.write("more", settings + '\n');
    ASSERT_EXIT_CODE(shell(environment() + R"sh(cp -r $source/examples/slurm site; mkdir metrics
        slurm=${TMPDIR:-/tmp}/testbed-$TESTBED_NAME/tmp/slurm
        cat - more >>site/settings.sh <<<"COMMGAUGE=$commgauge RESULTS=$PWD METRICS=$PWD/metrics MOST_DRAINED_PERCENT=25
          export GLOO_SOCKET_IFNAME=data0 SLURM_CONF=$slurm/slurm.conf
          export COMMGAUGE_MUNGE_SOCKET=$slurm/munge.socket HOME=/nonexistent"
        SLURM_MORE_CONF=")sh" +
                           configuration + R"sh(" $source/tests/rigs/slurm.sh up)sh"),
                     0);
  }

  Outcome in_site(const std::string& command) {
    return shell(environment() + "cd site; $source/tests/rigs/slurm.sh " + command);
  }

  std::string drained() { return in_site("sinfo -h -t drain -o '%N %E'").out; }
  std::string await_drained() {
    in_site(R"sh(sh -c 'until [ "$(sinfo -h -t drain -o %N)" ]; do sleep 0.2; done')sh");
    return drained();
  }
};

TEST_F(Draining, TheNightlyJobDrainsTheFaultyNodeAndNoMoreThanItsShare) {
  start_slurm("", "NIGHTLY_FLAGS=(--budget 2 --largest 1K)");
  const Outcome job = in_site("sbatch -W -N4 -o job.log nightly.sbatch");
  EXPECT_THAT(
      drained(),
      ContainsRegex("^h2 commgauge: h2 is slow to send, at 2.% of the expected bandwidth\n$"))
      << job.err << folder.read("site/job.log");
  EXPECT_THAT(folder.read("metrics/commgauge-nightly.prom"),
              HasSubstr(R"(host_faulty{command="diagnose",host="h2"} 1)"));
  EXPECT_THAT(folder.read("metrics/commgauge-history.prom"),
              HasSubstr(R"(host_runs_blamed{command="history",host="h2"} 1)"));

  shell(
      "sed 's/h2/hX/g; s/h1/h2/g; s/hX/h1/g' nights/*.json >other.json; echo "
      "'op,ranks,bytes,time_us\nbarrier,4,0,9' >unknown.csv");
  const Outcome second = in_site("./drain.sh diagnose ../other.json");
  EXPECT_EQ(second.code, 3);
  EXPECT_THAT(second.err, HasSubstr("2 of 4 nodes would be out of service"));
  EXPECT_THAT(in_site("./drain.sh diagnose ../unknown.csv").err, HasSubstr("there is no verdict"));
  EXPECT_THAT(drained(), ::testing::StartsWith("h2 "));
}

TEST_F(Draining, ThePrologDrainsTheFaultyNodeAndTheJobDoesNotRunThere) {
  start_slurm("Prolog=$PWD/site/prolog.sh\nPrologFlags=Alloc", "");
  ASSERT_EXIT_CODE(in_site("sbatch -N4 --wrap 'touch ran'"), 0);
  EXPECT_THAT(await_drained(), ::testing::StartsWith("h2 commgauge: h2 is slow to send"));
  EXPECT_EQ(in_site("srun -N3 hostname | sort | xargs").out, "h0 h1 h3\n");
  EXPECT_EQ(in_site("squeue -h -j 1 -o %T").out, "PENDING\n");
  EXPECT_EQ(shell("ls site/ran").code, 2);
  EXPECT_THAT(drained(), ::testing::StartsWith("h2 "));
}

TEST_F(Draining, ThePrologBlamesNoNodeThatItSharesWithAnotherJob) {
  start_slurm("Prolog=$PWD/site/prolog.sh\nPrologFlags=Alloc", "");
  ASSERT_EXIT_CODE(in_site("sbatch -w h2 --wrap 'sleep 60'"), 0);
  EXPECT_EQ(in_site("srun -N4 hostname | sort | xargs").out, "h0 h1 h2 h3\n");
  EXPECT_THAT(keys_of(diagnose(saved("prologs"))), ElementsAre("host h2 send slow"));
  EXPECT_EQ(drained(), "");
}

// Each node has its own copy of the scripts, and all count before any drains.
TEST_F(Draining, TheLimitHoldsWhenAllNodesFailAtOnce) {
  GpuHost narrow(folder, "narrow", 2);
  narrow.train(narrow.nic(1), "width", "4");
  folder.write("slow/scontrol",
               "#!/bin/sh\n[ $1 != update ] || sleep 1\nexec /usr/bin/scontrol \"$@\"\n");
  folder.write("own-copy", R"sh(#!/bin/sh
      cd "$(dirname "$0")"; cp -r site "site-$SLURMD_NODENAME"
      "site-$SLURMD_NODENAME/health-check.sh"; echo $? >"code-$SLURMD_NODENAME")sh");
  shell("chmod +x slow/scontrol own-copy");
  start_slurm("HealthCheckProgram=$PWD/own-copy\nHealthCheckInterval=3",
              "SLURM_BIN=$RESULTS/slow INSPECT_FLAGS=(--sysfs $RESULTS/narrow)\n"
              "[[ -e $RESULTS/go ]] || exit 0",
              12);
  ASSERT_EXIT_CODE(in_site("scontrol update NodeName=h7 State=DRAIN Reason=fan"), 0);
  ASSERT_EXIT_CODE(
      shell("touch go; for _ in {1..600}; do [[ $(grep -l '[13]' code-* | wc -l) = 12 ]] "
            "&& exit; sleep 0.1; done; false"),
      0);
  EXPECT_EQ(in_site("sinfo -h -N -t drain -o %E | cut -c -9 | sort | xargs").out,
            "commgauge commgauge fan\n");
  EXPECT_EQ(in_site("scontrol show reservation | grep -c commgauge").out, "0\n");
}

// Each node has its own mounts, so what the batch script mounts is a local disk.
TEST_F(Draining, TheNightlyJobKeepsItsHistoryAndMetricsOffLocalDisks) {
  start_slurm("", R"sh(NIGHTLY_FLAGS=(--budget 1 --largest 1K); MOST_DRAINED_PERCENT=0
      local_disk=$RESULTS/local; mkdir -p $local_disk; mount -t tmpfs none $local_disk
      METRICS=$local_disk; [[ -e $RESULTS/share ]] || SHARED=$local_disk)sh");
  EXPECT_EQ(in_site("sbatch -W -N3 -x h2 -o job.log nightly.sbatch").code, 2);
  EXPECT_THAT(folder.read("site/job.log"), HasSubstr("Set SHARED in settings.sh"));
  in_site(
      "sh -c 'touch ../share; rmdir ../metrics; sbatch -W -N3 -x h2 -o job.log nightly.sbatch'");
  EXPECT_EQ(shell("ls metrics history.html | xargs").out,
            "history.html metrics: commgauge-history.prom commgauge-nightly.prom\n");
}

TEST_F(Draining, TheHealthCheckDrainsTheNodeWhoseLinkTrainedNarrow) {
  const GpuHost sound(folder, "sound", 2);
  GpuHost narrow(folder, "narrow", 2);
  narrow.train(narrow.nic(1), "width", "4");
  start_slurm(
      "HealthCheckProgram=$PWD/site/health-check.sh\nHealthCheckInterval=1",
      "INSPECT_FLAGS=(--sysfs $RESULTS/$(cat $RESULTS/$(hostname) 2>/dev/null || echo sound))");
  folder.write("h1", "narrow");
  EXPECT_THAT(await_drained(), ContainsRegex("^h1 commgauge: .*mlx5_1.* x4 of x16.*\n$"));
}

}  // namespace
}  // namespace commgauge::testing
