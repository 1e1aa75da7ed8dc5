#include <random>

#include "analysis/plan/calibration.hpp"
#include "analysis/plan/score.hpp"
#include "analysis/plan/search.hpp"
#include "analysis/plan/unchecked_features.hpp"
#include "formats/training/training_files.hpp"
#include "support/matchers.hpp"
#include "support/synthetic.hpp"

namespace commgauge::testing {
namespace {

class Planning : public ::testing::Test {
 protected:
  static TrainingJob job_of(const char* model, int nodes, int batch, int seq = 4096) {
    return {preset_called(model).value(), gpu_called("H100").value(), nodes, 8, seq, batch};
  }

  Prices prices{CostModel({}), {}};
  Estimator usual{prices, {}};
};

TEST_F(Planning, StatesHaveTheirKnownBytesAndZeroShardsThemInTurn) {
  const TrainingJob job = job_of("llama2-7b", 8, 64);
  const auto memory = [&](int zero) {
    return usual.estimate(job, {.dp = 64, .zero = zero, .grad_bytes = 2}).memory;
  };
  const double count = parameters_of(job.model);
  EXPECT_NEAR(memory(0).weights + memory(0).gradients + memory(0).optimizer, 16 * count,
              0.01 * count);
  EXPECT_NEAR(memory(1).optimizer, 12 * count / 64, 0.01 * count);
  EXPECT_EQ(memory(1).gradients, memory(0).gradients);
  EXPECT_LT(memory(2).gradients, memory(1).gradients / 10);
  EXPECT_EQ(memory(2).weights, memory(0).weights);
  EXPECT_LT(memory(3).weights, memory(2).weights / 10);
  EXPECT_FALSE(memory(0).fits());
  EXPECT_TRUE(memory(3).fits());
}

TEST_F(Planning, TheBubbleIsTheStagesOverTheMicroBatches) {
  TrainingJob job = job_of("llama2-7b", 1, 32);
  job.model.vocab = 128;
  const auto bubble = [&](int chunks) {
    const StepTime time = usual.estimate(job, {.dp = 2, .pp = 4, .chunks = chunks}).time;
    return time.bubble_us / (time.compute_us + time.host_us);
  };
  EXPECT_NEAR(bubble(1), 3.0 / 16, 0.01);
  EXPECT_NEAR(bubble(2), 3.0 / 32, 0.01);
}

TEST_F(Planning, ASlowNetworkMovesThePlanToLayoutsThatSendLess) {
  const TrainingJob job = job_of("llama3-70b", 8, 256);
  const ParallelLayout fast = search_layouts(job, {}, usual, 1).layouts.at(0).layout;
  const Estimator slow(prices, {.network_scale = 0.02});
  const LayoutEstimate best = search_layouts(job, {}, slow, 1).layouts.at(0);
  EXPECT_GT(best.layout.pp, 1);
  EXPECT_LT(best.time.total_us, slow.estimate(job, fast).time.total_us / 2);
}

void expect_sound(const TrainingJob& job, const LayoutEstimate& estimate) {
  const StepTime& time = estimate.time;
  EXPECT_EQ(contradiction_in(job, estimate.layout), "");
  EXPECT_EQ(job.global_batch % (estimate.layout.dp * estimate.layout.micro_batch), 0);
  double parts =
      time.compute_us + time.host_us + time.context_us + time.optimizer_us + time.bubble_us;
  for (const double us : time.exposed_us.values) parts += us;
  EXPECT_NEAR(parts, time.total_us, 1e-9 * parts);
  EXPECT_TRUE(std::ranges::is_sorted(std::array{time.low_us, time.total_us, time.high_us}));
  EXPECT_TRUE(
      std::ranges::is_sorted(std::array{time.full_overlap_us, time.total_us, time.no_overlap_us}));
  EXPECT_LT(mfu_of(job, time), job.gpu.matmul_share);
  int layers = 0;
  for (int stage = 0; stage < estimate.layout.pp; ++stage) layers += estimate.split.of(stage);
  EXPECT_EQ(layers, job.model.layers);
}

TEST_F(Planning, AnySearchGivesSoundLayoutsInOrderAndNoPinBeatsIt) {
  const std::vector<std::string> models = preset_names();
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const int nodes = 1 << random() % 5;
    TrainingJob job = job_of(models[random() % models.size()].c_str(), nodes,
                             8 * nodes << random() % 4, 512 << random() % 6);
    job.gpu = known_gpus()[random() % known_gpus().size()];
    const Plan plan = search_layouts(job, {}, usual, 4);
    EXPECT_TRUE(std::ranges::is_sorted(plan.layouts, {},
                                       [](const auto& one) { return one.time.total_us; }));
    for (const LayoutEstimate& estimate : plan.layouts) {
      EXPECT_EQ(estimate.memory.fits(), plan.fitting > 0);
      expect_sound(job, estimate);
    }
    for (const Pins& pins : {Pins{.pp = 2}, Pins{.cp = 2}, Pins{.micro_batch = 1},
                             Pins{.recompute = Recompute::full}}) {
      const LayoutEstimate pinned = search_layouts(job, pins, usual, 1).layouts.at(0);
      EXPECT_EQ(pinned.layout.pp, pins.pp.value_or(pinned.layout.pp));
      EXPECT_EQ(pinned.layout.cp, pins.cp.value_or(pinned.layout.cp));
      EXPECT_TRUE(!pinned.memory.fits() || pinned.time.total_us >= plan.layouts[0].time.total_us);
    }
  }
}

TEST_F(Planning, CalibrationOnOneShapeFindsASitesTuningForAnother) {
  Tuning planted = usual_tuning;
  planted.matmul *= 1.4;
  planted.host_us *= 0.5;
  planted.activations *= 1.3;
  const Estimator site(prices, {planted});
  const auto runs_of_model = [&](const char* model) {
    std::vector<PricedRun> runs;
    const TrainingJob job = job_of(model, 2, 64);
    for (const int tp : {1, 2, 4, 8}) {
      for (const int micro_batch : {1, 2, 4}) {
        const LayoutEstimate truth =
            site.estimate(job, {.dp = 16 / tp, .tp = tp, .micro_batch = micro_batch, .zero = 1});
        runs.push_back(
            {{job, truth.layout, truth.time.total_us / 1e6, truth.memory.total() / 1e9}, &prices});
      }
    }
    return runs;
  };
  const auto score_by = [&](const Tuning& tuning) {
    std::vector<TrainingRun> runs;
    std::vector<LayoutEstimate> estimates;
    for (const PricedRun& run : runs_of_model("llama2-13b")) {
      runs.push_back(static_cast<const TrainingRun&>(run));
      estimates.push_back(Estimator(prices, {tuning}).estimate(run.job, run.layout));
    }
    return score_of(runs, estimates);
  };
  const auto before = score_by(usual_tuning);
  const auto after = score_by(calibrate(runs_of_model("llama3-8b"), {}));
  EXPECT_GT(before.median_error, 0.12);
  EXPECT_LT(after.median_error, 0.05);
  EXPECT_LT(after.memory_error, before.memory_error.value() / 2);
  EXPECT_EQ(calibrate({}, {}), usual_tuning);
}

TEST_F(Planning, AssumesOnlyTheLinksThatAreNotGiven) {
  const GpuType gpu = gpu_called("H100").value();
  const auto warnings_with = [&](const LinkRates& rates, const Shape& shape) {
    return Prices(CostModel({}, {.rates = rates}), rates)
        .of(gpu, 8, Operation::allreduce, shape, 1e6, 1)
        .warnings;
  };
  using Warnings = std::vector<CostWarning>;
  EXPECT_EQ(warnings_with({}, {1, 8}), Warnings{cost_warning::IntraRateAssumed{gpu.intra_GBps}});
  EXPECT_EQ(warnings_with({}, {2, 16}),
            (Warnings{cost_warning::InterRateAssumed{8, gpu.nic_GBps}}));
  EXPECT_EQ(warnings_with({300, 50}, {2, 16}), Warnings{cost_warning::NicPerGpuAssumed{8}});
  EXPECT_THAT(warnings_with({300, 50, 4, 5}, {2, 16}), IsEmpty());
}

TEST_F(Planning, KnowsWhatIsUncheckedAndWhatAFrameworkLacks) {
  const TrainingJob job = job_of("llama2-7b", 1, 8);
  const ParallelLayout sharded{.dp = 4, .pp = 2, .zero = 3};
  EXPECT_THAT(unchecked_features(job, {.dp = 8}), IsEmpty());
  EXPECT_THAT(
      unchecked_features(job, sharded),
      ElementsAre(UncheckedFeature::sharding_with_tp_or_pp, UncheckedFeature::memory_savings));
  EXPECT_EQ(lack_of(Framework::megatron, job.model, sharded),
            LayoutFeature::zero_2_or_3_in_pipeline);
  EXPECT_EQ(lack_of(Framework::nanotron, job.model, sharded), LayoutFeature::zero_2_or_3);
  EXPECT_FALSE(lack_of(Framework::torchtitan, job.model, sharded));
}

TEST(Nics, AreCountedFromTheMeasuredRails) {
  Results results;
  for (int rail = 0; rail < 4; ++rail)
    results.records.push_back(
        link_record(fmt::format("a:{}", rail), fmt::format("b:{}", rail), 10));
  EXPECT_EQ(CostModel(results).rates().nics, 4);
  EXPECT_EQ(CostModel(results, {.rates = {.nics = 2}}).rates().nics, 2);
}

}  // namespace
}  // namespace commgauge::testing
