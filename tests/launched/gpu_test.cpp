// The GPU paths, against the doubles of CUDA and NCCL.
#include "support/launched.hpp"
#include "support/ranks.hpp"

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
    EXPECT_EQ(results.records.size(), 33) << flags;
    for (const Record& record : results.records) EXPECT_EQ(record.memory, memory) << flags;
  }
}

TEST_F(Gpu, OnGlooDeviceMemoryIsStagedOrGoesToNccl) {
  if (!build::has_gloo) GTEST_SKIP() << "this build has no Gloo";
  for (const auto& [flags, backend, memory] :
       {std::tuple{"gloo --memory cuda", BackendKind::gloo, MemoryKind::cuda_staged},
        {"gloo --memory cuda --in-place -r 1", BackendKind::gloo, MemoryKind::cuda_staged},
        {"gloo,nccl", BackendKind::nccl, MemoryKind::cuda}}) {
    const Results results = measure(3, fmt::format("bench all --backend {}{}", flags, quick),
                                    doubles + meeting_place());
    for (const Record& record : results.records)
      EXPECT_EQ(std::pair(record.backend, record.memory), std::pair(backend, memory));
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
      EXPECT_EQ(record.method->timing, timing);
      EXPECT_NEAR(record.time_us.value(), 120, 0.01);  // the doubles' 20 us + 1 ns a byte
    }
  }
}

TEST_F(Gpu, EachRankGetsItsOwnDevice) {
  for (const auto& [view, path] :
       {std::pair{"FAKE_GPUS=2", "--backend nccl"}, {"FAKE_GPU_PER_TASK=1", "--memory cuda"}}) {
    const Provenance run =
        measure(4, std::string("bench barrier -n 1 ") + path, doubles + "RANKS_PER_HOST=2 " + view)
            .provenance.at(0);
    EXPECT_EQ(run.ranks.at(3).gpu.value().uuid, "GPU-00000000-0000-0000-0000-000000000101");
    EXPECT_EQ(run.ranks.at(2).gpu.value().pci_address, "ffff:00:00.0");
    EXPECT_THAT(run.libraries.at("nvidia_driver"), HasSubstr("CUDA"));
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
  const std::vector<std::pair<std::string, std::string>> cases{
      {"init_hang", "in starting NCCL"},
      {"hang", "in allreduce (4 KiB, nccl"},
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

TEST_F(Gpu, AnErrorInAGraphDoesNotHangTheAbort) {
  const Outcome run =
      launch(2, "bench allreduce --backend nccl --sizes 4K --buffers reused --timing graph",
             doubles + "FAKE_NCCL_FAULT=error FAKE_NCCL_AFTER=3");
  ASSERT_EXIT_CODE(run, 3);
  EXPECT_THAT(run.err, AllOf(HasSubstr("network error"), HasSubstr("fake NCCL: aborted"),
                             Not(HasSubstr("timed out"))));
}

TEST_F(Gpu, NcclBlocksAreAligned) {
  const Results results = measure(3,
                                  "bench allgather reduce_scatter alltoall --backend nccl --sizes "
                                  "24,1G -n 2 -w 1 --buffers reused",
                                  doubles + "FAKE_CLUSTER=healthy");
  for (const Record& record : results.records) {
    EXPECT_THAT(record.bytes, ::testing::AnyOf(24, 1073741808));
    EXPECT_TRUE(record.bytes == 24 || busbw_GBps(record) > 170.0) << name_of(record.op);
  }
}

TEST_F(Gpu, MpiIsToldOfOtherThreadsAndNotTrustedOnItsBuild) {
  const Outcome run = launch(2, "bench latency --memory cuda --format json" + quick,
                             doubles + "CUDA_AWARE=0 SHOW_THREADS=1");
  ASSERT_EXIT_CODE(run, 0);
  EXPECT_EQ(run.results().records.at(0).memory, MemoryKind::cuda_staged);
  EXPECT_EQ(count_in(run.err, "several threads"), 2);
}

TEST_F(Gpu, TheUsersNcclLogStillArrives) {
  const std::string bench = "bench barrier --backend nccl -n 1 -w 0 --format json";
  const std::string cluster = doubles + "RANKS_PER_HOST=1 FAKE_CLUSTER=healthy ";
  const Outcome quiet = launch(2, bench, cluster + "NCCL_DEBUG=WARN NCCL_DEBUG_SUBSYS=COLL");
  EXPECT_THAT(quiet.err, Not(HasSubstr("Using network")));
  const Provenance run = quiet.results().provenance.at(0);
  EXPECT_THAT(run.ranks.at(1).routes,
              ElementsAre(Route{BackendKind::nccl, MemoryKind::cuda, "IB", {"mlx5_0"}, true}));
  EXPECT_THAT(run.libraries.at("nccl"), ContainsRegex("^2\\."));
  EXPECT_EQ(run.settings.at("NCCL_DEBUG"), "WARN");
  EXPECT_EQ(count_in(launch(2, bench, cluster + "NCCL_DEBUG=INFO").err, "Using network IB"), 2);
  launch(2, bench, cluster + "NCCL_DEBUG=INFO NCCL_DEBUG_FILE=nccl.%h.%p.log");
  EXPECT_EQ(count_in(shell("cat nccl.*.log").out, "Using network IB"), 2);
}

TEST_F(Gpu, AnOldNcclPrintsNoVersionIntoTheResults) {
  const Outcome run = launch(2, "bench barrier --backend nccl -n 1 -w 0 --format csv",
                             doubles + "FAKE_NCCL_VERSION=22105 NCCL_DEBUG=VERSION");
  EXPECT_THAT(run.out, ::testing::StartsWith("op,"));
  EXPECT_THAT(run.err, HasSubstr("NCCL version 2.21.5"));
}

TEST_F(Gpu, OverlapIsWhatTheDeviceHides) {
  for (const int percent : {0, 60}) {
    const Record record =
        measure(2, "bench allreduce --overlap --backend nccl --sizes 200000 -n 6 --buffers reused",
                doubles + fmt::format("FAKE_OVERLAP_PERCENT={}", percent))
            .records.at(0);
    EXPECT_NEAR(record.details->compute_us.value(), 220, 5);
    EXPECT_NEAR(100 * record.details->overlap.value(), percent, 2);
  }
}

TEST_F(Gpu, PutAndGetNeedMemoryThatMpiCanReach) {
  EXPECT_EQ(measure(2, "bench put get --memory pinned" + quick, doubles).records.size(), 4);
  EXPECT_EQ(
      measure(2, "bench put get --memory cuda" + quick, doubles + "CUDA_AWARE=1").records.size(),
      4);
  const Outcome staged = launch(2, "bench put --memory cuda" + quick, doubles);
  ASSERT_EXIT_CODE(staged, 2);
  EXPECT_THAT(staged.err, HasSubstr("cannot copy through host memory"));
}

TEST_F(Gpu, CongestionRunsOnEitherPath) {
  for (const std::string path : {"--backend nccl", "--memory cuda"}) {
    EXPECT_EQ(
        measure(4,
                "congestion -n 1 --budget 0.3 --sizes 8K --load-size 8K --buffers reused " + path,
                doubles)
            .records.size(),
        18);
  }
}

}  // namespace
}  // namespace commgauge::testing
