// The GPU paths, against the doubles of CUDA and NCCL.
#include "support/launched.hpp"

namespace commgauge::testing {
namespace {

using Gpu = LaunchedTest;

constexpr const char* cuda_alone = "LD_LIBRARY_PATH=$build/tests/cuda ";
const std::string doubles = "LD_LIBRARY_PATH=$build/tests/cuda:$build/tests/nccl ";
const std::string quick = " --sizes 24,90000 -n 2 --window 3 --buffers reused";

TEST_F(Gpu, TheScriptForRealHardwarePassesOnTheDoubles) {
  const Outcome run = shell("export " + doubles +
                            "LD_PRELOAD=$build/tests/ucx_yield.so LARGEST=64M HANG_TIMEOUT=2\n"
                            "\"$source/scripts/test-gpu.sh\" $build");
  ASSERT_EXIT_CODE(run, 0);
}

TEST_F(Gpu, EveryOperationRunsOnEveryPath) {
  const std::vector<std::tuple<int, std::string, MemoryKind>> paths{
      {3, "--backend nccl", MemoryKind::cuda},
      {4, "--backend nccl --in-place -r 3 --async", MemoryKind::cuda},
      {3, "--memory pinned", MemoryKind::pinned},
      {3, "--memory cuda --async", MemoryKind::cuda_staged},
      {4, "--memory cuda --in-place -r 2 -d bfloat16 --sizes 24,90000", MemoryKind::cuda_staged}};
  for (const auto& [ranks, flags, memory] : paths) {
    const bool sized = flags.find("--sizes") != std::string::npos;
    const Results results =
        measure(ranks, "bench all " + flags + (sized ? " -n 2 --window 3" : quick), doubles);
    EXPECT_EQ(results.records.size(), 29) << flags;
    for (const Record& record : results.records) EXPECT_EQ(record.memory, memory) << flags;
  }
}

TEST_F(Gpu, ACudaAwareMpiGetsDevicePointers) {
  for (const Record& record :
       measure(2, "bench all --memory cuda" + quick, doubles + "CUDA_AWARE=1").records) {
    EXPECT_EQ(record.memory, MemoryKind::cuda);
  }
}

TEST_F(Gpu, TimesComeFromTheDeviceInEveryMethod) {
  for (const Timing timing : {Timing::queued, Timing::single, Timing::graph}) {
    const Results results = measure(
        2,
        fmt::format(
            "bench allreduce host_to_device --backend nccl --sizes 100000 -n 12 --timing {}",
            name_of(timing)),
        doubles);
    EXPECT_EQ(results.records.size(), 2);
    for (const Record& record : results.records) {
      EXPECT_EQ(record.timing, timing);
      EXPECT_NEAR(record.time_us.value(), 120, 0.01);  // the doubles' 20 us + 1 ns a byte
    }
  }
}

TEST_F(Gpu, EachRankGetsItsOwnDevice) {
  for (const char* view : {"FAKE_GPUS=2", "FAKE_GPU_PER_TASK=1"}) {
    const Provenance run =
        measure(4, "bench barrier --backend nccl -n 1", doubles + "RANKS_PER_HOST=2 " + view)
            .provenance.at(0);
    EXPECT_EQ(run.ranks.at(3).gpu.value().uuid, "GPU-00000000-0000-0000-0000-000000000101");
    EXPECT_EQ(run.ranks.at(2).gpu.value().pci_address, "ffff:00:00.0");
    EXPECT_THAT(run.libraries.at("nvidia_driver"), HasSubstr("CUDA"));
    EXPECT_THAT(run.libraries.at("nccl"), ContainsRegex("^2\\."));
  }
  const Outcome run = launch(3, "bench barrier --backend nccl", doubles + "FAKE_GPUS=2");
  ASSERT_EXIT_CODE(run, 2);
  EXPECT_THAT(run.err, AllOf(HasSubstr("ranks 0 and 2"), HasSubstr("one rank for each GPU")));
}

TEST_F(Gpu, WhatIsMissingIsNamed) {
  folder.write("broken/libcuda.so.1", "");
  folder.write("no-nccl/libnccl.so.2", "");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"LD_LIBRARY_PATH=broken", "no NVIDIA driver"},
      {doubles + "FAKE_GPUS=0", "no device"},
      {doubles + "FAKE_DRIVER_VERSION=10020", "supports CUDA 10"},
      {"LD_LIBRARY_PATH=no-nccl:$build/tests/cuda", "NCCL library was not found"}};
  for (const auto& [settings, message] : cases) {
    const Outcome run = launch(2, "bench allreduce --backend nccl", settings);
    ASSERT_EXIT_CODE(run, 3);
    EXPECT_EQ(count_in(run.err, message), 1) << run.err;
  }
  const Outcome large = launch(2, "bench allreduce --memory cuda --sizes 1500M", cuda_alone);
  ASSERT_EXIT_CODE(large, 2);
  EXPECT_THAT(large.err, HasSubstr("choose a smaller size"));
}

TEST_F(Gpu, WrongDataOnTheDeviceIsFound) {
  const Outcome run =
      launch(2, "bench allgather --backend nccl --sizes 4K -n 1", doubles + "FAKE_NCCL_FAULT=flip");
  ASSERT_EXIT_CODE(run, 1);
  EXPECT_THAT(run.err, ContainsRegex("rank 1 .* from rank 0 .* offset 2047"));
}

TEST_F(Gpu, NcclFailuresAbortTheCommunicator) {
  const std::vector<std::pair<std::string, std::string>> cases{{"init_hang", "in starting NCCL"},
                                                               {"hang", "in allreduce 4K (nccl"},
                                                               {"error", "network error"}};
  for (const auto& [fault, message] : cases) {
    const Outcome run = launch(
        2, "bench allreduce --backend nccl --sizes 4K --buffers reused --timeout 2 --out r.json",
        doubles + "FAKE_NCCL_FAULT=" + fault);
    ASSERT_EXIT_CODE(run, 3);
    EXPECT_THAT(run.err, AllOf(HasSubstr(message), HasSubstr("fake NCCL: aborted")));
    EXPECT_FALSE(is_complete(saved("r.json")));
  }
}

class GpuCheck : public LaunchedTest {
 protected:
  // The host layer runs on real cores with real noise, so only the layers above it are judged.
  std::vector<std::string> findings(int ranks, const std::string& settings) {
    const Outcome run = launch(
        ranks, "check -n 6 --window 2 --link-size 256K --largest 64K --budget 20 --out r.json",
        doubles + "RANKS_PER_HOST=2 " + settings);
    Results results = saved("r.json");
    expect_finished(run, results);
    std::erase_if(results.records,
                  [](const Record& record) { return record.memory == MemoryKind::host; });
    diagnosis = diagnose(results);
    return keys_of(diagnosis);
  }

  Diagnosis diagnosis;
};

TEST_F(GpuCheck, MeasuresEveryLayer) {
  EXPECT_THAT(findings(4, ""), IsEmpty());
  std::set<Layer> layers;
  for (const Tier& tier : diagnosis.tiers) layers.insert(tier.layer);
  EXPECT_THAT(layers, ElementsAre(Layer::gpu_copies, Layer::gpu_local, Layer::gpu_network));
  EXPECT_EQ(saved("r.json").records.back().backend, BackendKind::nccl);
}

TEST_F(GpuCheck, NamesTheFirstLayerThatFallsShort) {
  EXPECT_THAT(findings(6, "FAKE_SLOW_RANK=3"), ElementsAre("host h1:1 send slow"));
  EXPECT_EQ(diagnosis.first_short_layer, Layer::gpu_network);
  EXPECT_THAT(findings(4, "FAKE_SLOW_COPY_RANK=2"), ElementsAre("host h1:0 both slow"));
  EXPECT_EQ(diagnosis.first_short_layer, Layer::gpu_copies);
}

TEST_F(GpuCheck, GpusMissingOnSomeHostsAreAFinding) {
  EXPECT_THAT(findings(4, "FAKE_HOST_WITHOUT_GPU=1"), ElementsAre("host h1 both unreachable"));
  EXPECT_THAT(findings(4, "FAKE_GPUS=0"), IsEmpty());
  EXPECT_THAT(saved("r.json").provenance.at(0).notes, Contains(HasSubstr("No GPU was tested")));
}

}  // namespace
}  // namespace commgauge::testing
