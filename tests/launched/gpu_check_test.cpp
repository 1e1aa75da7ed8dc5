// `check` on a cluster of GPU hosts that the doubles model, with faults planted in it.
#include <deque>

#include "support/checked.hpp"
#include "support/gpu_host.hpp"
#include "support/launched.hpp"
#include "support/ranks.hpp"

namespace commgauge::testing {
namespace {

class GpuCheck : public LaunchedTest {
 protected:
  void SetUp() override { build_hosts(4, 4); }

  void build_hosts(int count, int gpus) {
    shell("rm -rf hosts");
    hosts.clear();
    for (int i = 0; i < count; ++i) hosts.emplace_back(folder, fmt::format("hosts/{}", i), gpus);
    gpus_ = gpus;
  }

  // The host layer runs on real cores with real noise, so only the layers above it are judged.
  std::vector<std::string> findings(const std::string& faults, const std::string& settings = "",
                                    const std::string& flags = "") {
    folder.write("rank", fmt::format("host=$((${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}} / {}))\nexec "
                                     "\"$@\" --sysfs hosts/$host --node-name h$host\n",
                                     gpus_));
    run =
        launch(static_cast<int>(hosts.size()) * gpus_,
               fmt::format("check -n 2 -w 1 --window 1 --link-size 64K --buffers reused --out "
                           "r.json --budget {} --largest {} {}",
                           budget_s, largest, flags),
               fmt::format("LD_LIBRARY_PATH=$build/tests/cuda:$build/tests/nccl RANKS_PER_HOST={0} "
                           "FAKE_GPUS={0} FAKE_CLUSTER={1} {2} sh rank",
                           gpus_, faults, settings));
    results = saved("r.json");
    EXPECT_TRUE(is_complete(results)) << run.err;
    above = results;
    const auto is_in_host_memory = [](const auto& item) { return item.memory == MemoryKind::host; };
    if (std::ranges::any_of(above.records, std::not_fn(is_in_host_memory))) {
      std::erase_if(above.records, is_in_host_memory);
      std::erase_if(above.provenance.at(0).plan, is_in_host_memory);
    }
    diagnosis = diagnose(above);
    return keys_of(diagnosis);
  }

  [[nodiscard]] std::string text() const {
    const Finding& finding = diagnosis.findings.at(0);
    return fmt::format("{}: {} {} {}", finding.summary, finding.evidence, finding.doubt,
                       finding.next_step);
  }

  [[nodiscard]] double tier(const std::string& name) const {
    const auto found = std::ranges::find(diagnosis.tiers, name, &Tier::name);
    return found == diagnosis.tiers.end() ? 0 : found->GBps.value();
  }

  std::deque<GpuHost> hosts;
  int budget_s = 600;
  std::string largest = "64K";
  Outcome run;
  Results results;
  Results above;  // without the host layer
  Diagnosis diagnosis;

 private:
  int gpus_ = 0;
};

TEST_F(GpuCheck, AHealthyClusterPassesInEveryLayer) {
  EXPECT_THAT(findings("healthy"), IsEmpty());
  EXPECT_EQ(diagnosis.verdict, Verdict::pass) << all_gaps_in(diagnosis.coverage);
  EXPECT_THAT(covered_as(CoverageStatus::tested, diagnosis.coverage),
              AllOf(HasSubstr("copies"), HasSubstr("inside a host"),
                    HasSubstr("GPU to GPU across hosts"), HasSubstr("all GPU rails at once"),
                    HasSubstr("across rails"), HasSubstr("GPU collectives on 4 hosts"),
                    HasSubstr("hardware"), HasSubstr("transport of the GPUs")));
  EXPECT_NEAR(tier("inside a host"), 200, 25);
  for (const char* name : {"across hosts", "all rails at once", "across rails"})
    EXPECT_NEAR(tier(name), 24.25, 0.5) << name;
  EXPECT_THAT(diagnosis.basis, HasSubstr("of 25.00 GB/s, the rate of the ports in use"));
  EXPECT_THAT(
      results.provenance.at(0).ranks.at(7).routes,
      Contains(Route{BackendKind::nccl, MemoryKind::cuda, "IB", {"mlx5_3"}, true, {"P2P"}}));
  if (shell("command -v jsonschema").code == 0) {
    ASSERT_EXIT_CODE(shell("jsonschema -i r.json \"$source/schema/results.schema.json\""), 0);
  }
}

// mpirun is only there for the double of NCCL. That tells which flows overlap by MPI's calls, so
// the fault lies inside a host.
TEST_F(GpuCheck, OnGlooTheGpusAreStillTestedWithNccl) {
  if (!build::has_gloo) GTEST_SKIP() << "this build has no Gloo";
  build_hosts(2, 4);
  EXPECT_THAT(findings("lost_nvlink:1:0:2", meeting_place(), "--backend gloo"),
              Contains(HasSubstr("pair h1:0,h1:2")));
  EXPECT_THAT(covered_as(CoverageStatus::tested, diagnosis.coverage),
              HasSubstr("GPU to GPU across hosts"));
  for (const Record& record : records_of(results, Operation::allreduce))
    EXPECT_EQ(record.backend,
              record.memory == MemoryKind::host ? BackendKind::gloo : BackendKind::nccl);
}

TEST_F(GpuCheck, NamesANicAtHalfRateWithItsCause) {
  hosts[2].train(hosts[2].nic(3), "width", "4");
  EXPECT_THAT(findings("slow_nic:2:3:50"), ElementsAre("host h2:3 both slow"));
  EXPECT_THAT(text(), AllOf(HasSubstr("h2:3 (mlx5_3) is slow"),
                            HasSubstr("mlx5_3 has trained at x4 of x16")));
  EXPECT_EQ(diagnosis.findings.at(0).device, "mlx5_3");

  for (RankInfo& rank : above.provenance.at(0).ranks) rank.hardware.reset();
  EXPECT_THAT(keys_of(diagnose(above)), Contains("host h2:3 both slow"));
}

TEST_F(GpuCheck, NamesAFallBackToSockets) {
  EXPECT_THAT(findings("healthy", "NCCL_IB_DISABLE=1"),
              ElementsAre("group h0,h1,h2,h3 both transport"));
  EXPECT_THAT(text(), AllOf(HasSubstr("fallen back to sockets"), HasSubstr("NCCL_IB_DISABLE=1")));
  EXPECT_EQ(run.code, 1);
}

TEST_F(GpuCheck, NamesTheOneHostThatUsesSockets) {
  EXPECT_THAT(findings("no_verbs:1"), ElementsAre("host h1 both transport"));
  EXPECT_THAT(text(), HasSubstr("libibverbs"));
}

TEST_F(GpuCheck, NamesALostNvlink) {
  EXPECT_THAT(findings("lost_nvlink:1:0:2"), ElementsAre("pair h1:0,h1:2 both slow"));
  EXPECT_THAT(text(), AllOf(HasSubstr("SHM"), HasSubstr("nvidia-smi nvlink")));
  EXPECT_EQ(diagnosis.first_short_layer, Layer::gpu_local);
}

TEST_F(GpuCheck, NamesTwoNicsBehindOneNarrowLink) {
  hosts[1].train(GpuHost::nic_switch(2), "width", "8");
  EXPECT_THAT(findings("narrow_switch:1:1:50"), ElementsAre("host h1:2,h1:3 both slow"));
  EXPECT_THAT(text(), AllOf(HasSubstr("h1:2 (mlx5_2), h1:3 (mlx5_3) are slow while all rails"),
                            HasSubstr("ffff:51:00.0 has trained at x8 of x16")));

  for (RankInfo& rank : above.provenance.at(0).ranks) rank.hardware.reset();
  EXPECT_THAT(keys_of(diagnose(above)), Contains("host h1:2,h1:3 both slow"));
}

TEST_F(GpuCheck, HiddenGpusGiveNoVerdict) {
  findings("healthy", "CUDA_VISIBLE_DEVICES=");
  EXPECT_THAT(diagnosis.unknowns,
              Contains(AllOf(HasSubstr("h0 has 4 GPUs"), HasSubstr("--gpus-per-node=4"))));
  EXPECT_NE(run.code, 0);
  EXPECT_THAT(diagnosis.healthy_hosts, IsEmpty());
}

TEST_F(GpuCheck, NamesARailWhosePortIsDown) {
  hosts[3].take_down(1);
  EXPECT_THAT(findings("port_down:3:1"), ElementsAre("host h3 both hardware"));
  EXPECT_THAT(text(),
              AllOf(HasSubstr("On h3, mlx5_1 is down"), HasSubstr("local ranks 0-1 share mlx5_0")));
}

TEST_F(GpuCheck, NamesARailThatCarriesNothingAndGoesOn) {
  EXPECT_THAT(findings("black_hole:0:2", "", "--timeout 4"),
              ElementsAre("host h0:2 both unreachable"));
  EXPECT_THAT(text(), HasSubstr("h0:2 (mlx5_2) is unreachable"));
  EXPECT_NEAR(tier("all rails at once"), 24.25, 0.5);
}

class SmallGpuCheck : public GpuCheck {
 protected:
  void SetUp() override { build_hosts(2, 2); }
};

TEST_F(SmallGpuCheck, SlowConnectionsCostNoLayer) {
  budget_s = 1;
  EXPECT_THAT(findings("healthy", "FAKE_NCCL_CONNECT_MS=150"), IsEmpty());
  EXPECT_EQ(diagnosis.verdict, Verdict::pass) << all_gaps_in(diagnosis.coverage);
  EXPECT_THAT(covered_as(CoverageStatus::tested, diagnosis.coverage),
              HasSubstr("GPU collectives on 2 hosts"));
}

TEST_F(GpuCheck, NcclMayStartForLongerThanTheTimeout) {
  const Outcome start = launch(16, "bench barrier --backend nccl -n 1 --timeout 2",
                               "LD_LIBRARY_PATH=$build/tests/cuda:$build/tests/nccl "
                               "RANKS_PER_HOST=4 FAKE_NCCL_START_MS=3500");
  ASSERT_EXIT_CODE(start, 0);
}

TEST_F(GpuCheck, CollectivesAreHeldAgainstAllRails) {
  build_hosts(3, 4);
  largest = "256K";
  EXPECT_THAT(findings("one_ring:-1", "FAKE_NCCL_VERSION=22105", "--expect 200Gb/s"),
              ElementsAre("group h0,h1,h2 both slow"));
  EXPECT_EQ(diagnosis.first_short_layer, Layer::gpu_collectives);
  EXPECT_NEAR(tier("across hosts"), 21.2, 0.5);
}

TEST_F(SmallGpuCheck, AClusterThatIsSlowAllOverFailsAgainstItsPorts) {
  EXPECT_THAT(findings("slow_nic:-1:0:40,slow_nic:-1:1:40"), ElementsAre("group h0,h1 both slow"));
  EXPECT_THAT(text(), HasSubstr("the rate of the ports in use"));
}

TEST_F(SmallGpuCheck, TwoRanksOnOneNicAreAFinding) {
  EXPECT_THAT(findings("healthy", "NCCL_IB_HCA=mlx5_0"), ElementsAre("group h0,h1 both transport"));
  EXPECT_THAT(text(), AllOf(HasSubstr("share mlx5_0"), HasSubstr("NCCL_IB_HCA=mlx5_0")));
}

TEST_F(SmallGpuCheck, NoGpuDirectIsAWarning) {
  findings("no_gpudirect:1");
  EXPECT_THAT(diagnosis.warnings, Contains(AllOf(HasSubstr("On h1: NCCL has no GPUDirect"),
                                                 HasSubstr("nvidia_peermem"))));
}

TEST_F(SmallGpuCheck, NamesRailsThatDoNotMeet) {
  EXPECT_THAT(findings("no_spine:-1", "NCCL_PXN_DISABLE=1", "--timeout 3"),
              ElementsAre("group h0,h1 both unreachable"));
  EXPECT_THAT(text(), HasSubstr("from one rail to another"));
}

TEST_F(SmallGpuCheck, NamesASlowCopy) {
  EXPECT_THAT(findings("healthy", "FAKE_SLOW_COPY_RANK=2"), ElementsAre("host h1:0 both slow"));
  EXPECT_EQ(diagnosis.first_short_layer, Layer::gpu_copies);
}

TEST_F(SmallGpuCheck, EveryGpuMustBeTestedUnlessTheUserSaysOtherwise) {
  const auto gaps = [&](const std::string& settings, const std::string& flags = "") {
    findings("healthy", settings, flags);
    return covered_as(CoverageStatus::untested, diagnosis.coverage);
  };
  EXPECT_THAT(gaps("FAKE_GPU_PER_TASK=1"), HasSubstr("--gpus-per-task"));
  EXPECT_THAT(gaps("FAKE_HOST_WITHOUT_GPU=1"), HasSubstr("h1 has 2 GPUs, and its 2 ranks found 0"));
  EXPECT_THAT(gaps("CUDA_VISIBLE_DEVICES=", "--memory host"), Not(HasSubstr("GPU")));
  shell("rm -rf hosts");
  for (const char* host : {"hosts/0", "hosts/1"}) GpuHost(folder, host, 4);
  EXPECT_THAT(gaps(""), HasSubstr("h0 has 4 GPUs, and its 2 ranks found 2"));
  EXPECT_EQ(gaps("", "--gpus 2"), "");
}

TEST_F(SmallGpuCheck, AGpuThatIsGoneIsOneFinding) {
  for (const int gpu : {0, 1}) hosts[1].unplug(hosts[1].gpu(gpu));
  findings("healthy", "FAKE_HOST_WITHOUT_GPU=1");
  EXPECT_EQ(std::ranges::count(keys_of(diagnosis), "host h1 both unreachable"), 1);
}

}  // namespace
}  // namespace commgauge::testing
