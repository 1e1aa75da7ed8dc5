#include <random>

#include "analysis/step/fault_price.hpp"
#include "commgauge/training.hpp"
#include "support/matchers.hpp"
#include "support/synthetic.hpp"
#include "support/workloads.hpp"

namespace commgauge::testing {
namespace {

using P = Parallelism;

// A microsecond for each byte, on whatever group.
Estimate by_the_byte(P /*group*/, Operation /*op*/, Shape shape, Bytes bytes, double scale) {
  const double us = static_cast<double>(bytes) / (shape.nodes > 1 ? scale : 1);
  return {us, us / 2, us * 2};
}

StepTime step_of(const std::string& text, const StepOptions& options = {},
                 PipelineSchedule schedule = PipelineSchedule::one_f_one_b) {
  const Workload workload = workload_of(text);
  return predict_step(workload, lay_out(workload, {.schedule = schedule}), by_the_byte, options);
}

// Each of 8 micro-batches has 300 us of compute and 20 of TP.
const std::string pipeline =
    workload_text("8 pp: 4 vpp: 2 ga: 8 all_gpus: 64 pp_comm: 5",
                  {"layer -1 100000 ALLREDUCE 10 100000 BROADCAST 10 100000 NONE 0"}, 8,
                  {"grad_param_comm -1 0 NONE 0 50000 NONE 0 0 REDUCESCATTER 1000"});

TEST(Step, AddsUpItsParts) {
  const StepTime step = step_of(pipeline);
  EXPECT_DOUBLE_EQ(step.compute_us, 2450);
  EXPECT_THAT(step.exposed_us.values, ElementsAre(160, 1000, 0, 0, 80));
  EXPECT_DOUBLE_EQ(step.bubble_us, 3 * 320 + 2 * 10);
  EXPECT_DOUBLE_EQ(step.total_us, 2450 + 1240 + 980);
  EXPECT_EQ(step.operations.at(0).op, Operation::reduce_scatter);
  const StepTime interleaved = step_of(pipeline, {}, PipelineSchedule::interleaved);
  EXPECT_DOUBLE_EQ(interleaved.exposed_us[P::pp], 160);
  EXPECT_DOUBLE_EQ(interleaved.bubble_us, 3 * 160 + 2 * 10);
}

TEST(Step, OverlapHidesOnlyBehindTheComputeBesideIt) {
  const StepTime step = step_of(pipeline, {.overlap = {{0.5, 1, 0, 1, 0}}});
  EXPECT_DOUBLE_EQ(step.exposed_us[P::tp], 80);
  EXPECT_DOUBLE_EQ(step.exposed_us[P::dp], 1000 - (1650 - 40) / 8.0);
  EXPECT_LT(step.full_overlap_us, step.total_us);
  EXPECT_DOUBLE_EQ(step.no_overlap_us, step_of(pipeline).total_us);
  const std::string apart = workload_text(
      "8 all_gpus: 8",
      {"a -1 900000 NONE 0 0 NONE 0 0 NONE 0", "b -1 30000 ALLREDUCE 100 0 NONE 0 0 NONE 0"});
  EXPECT_DOUBLE_EQ(step_of(apart, {.overlap = {{1}}}).exposed_us[P::tp], 70);
}

TEST(Step, CheckpointsRepeatForwardPasses) {
  const std::string text =
      workload_text("8 all_gpus: 8 checkpoints: 2 0 2 checkpoint_initiates: 2 1 4",
                    {"a -1 1000 ALLREDUCE 10 0 NONE 0 0 NONE 0"}, 5);
  EXPECT_DOUBLE_EQ(step_of(text).total_us, (5 + 3) * 11);
}

TEST(Step, WarnsOfRowsThatWereWrittenForAnotherLayout) {
  const Workload workload = workload_of(pipeline);
  EXPECT_THAT(misfits(workload, lay_out(workload, {})), IsEmpty());
  EXPECT_EQ(misfits(workload, lay_out(workload, {{.gpus = 32, .tp = 1}})),
            (std::vector<StepWarning>{step_warning::OtherGpuCount{64, 32},
                                      step_warning::OtherGroupSize{P::tp, 8, 1},
                                      step_warning::GroupOfOneRank{P::tp, 16}}));
}

TEST(Step, GroupsLieWhereTheirRanksDo) {
  const JobLayout moe{.gpus = 9216, .gpus_per_server = 8, .tp = 2, .ep = 16, .pp = 12};
  EXPECT_EQ(shape_of(moe, P::tp), (Shape{1, 2, 1}));
  EXPECT_EQ(shape_of(moe, P::ep), (Shape{4, 16, 2}));
  EXPECT_EQ(shape_of(moe, P::dp), (Shape{96, 384, 2}));
  EXPECT_EQ(shape_of(moe, P::dp_ep), (Shape{24, 24, 8}));
  std::mt19937 random(1);
  const auto size = [&] { return static_cast<int>(1 + random() % 6); };
  for (int round = 0; round < 300; ++round) {
    JobLayout job{0, size(), size(), size(), size()};
    job.gpus = job.gpus_per_server * job.tp * job.ep * job.pp;
    for (const P group : parallelisms) {
      const int stride = job.strides()[group];
      std::map<int, std::set<int>> servers;
      for (int rank = 0; rank < job.gpus; ++rank) {
        servers[rank / (job.sizes()[group] * stride) * stride + rank % stride].insert(
            rank / job.gpus_per_server);
      }
      std::size_t most = 0;
      for (const auto& [id, used] : servers) most = std::max(most, used.size());
      ASSERT_EQ(shape_of(job, group).nodes, most) << round;
    }
  }
}

TEST(Step, ASlowHostIsSeparatedFromItsNetworkAndPriced) {
  Results results = matrix_of(8, [](int src, int) { return src == 5 ? 2.5 : 10; });
  results.provenance.push_back({.state = RunState::complete, .hosts = {"h0", "h1", "h5", "h2"}});
  for (const int nodes : {2, 4}) {
    results.records.push_back(
        {.op = Operation::allreduce, .ranks = nodes, .nodes = nodes, .bytes = 8, .time_us = 1});
  }
  const auto [fault, unpriced] = extract_faults(results);
  EXPECT_THAT(unpriced, IsEmpty());
  EXPECT_THAT(fault.value().hosts, ElementsAre("h5"));
  EXPECT_EQ(results.records.size(), 7U * 6 + 2);
  EXPECT_EQ(results.records.end()[-2].bytes, 8U);
  EXPECT_NEAR(static_cast<double>(results.records.back().bytes), 32, 1);
  const StepTime step = step_of(pipeline, {.fault = fault});
  EXPECT_NEAR(step.exposed_us[P::dp], 4000, 1);
  EXPECT_DOUBLE_EQ(step.exposed_us[P::tp], 160);
  EXPECT_DOUBLE_EQ(step.healthy_us.value(), step_of(pipeline).total_us);
}

// Healthy, the all-reduce has 60% of the links' 10 GB/s. Behind the slow host it has all of 2.5.
TEST(Step, AFaultCostsLessThanItsShareWhereTheLibraryHeldTheCollectiveBack) {
  const auto times = [](bool is_measured, FaultTimes bounds) {
    return likely_times({.share = 0.25, .is_measured = is_measured, .links = {.inter_GBps = 10}},
                        bounds, Operation::allreduce, {2, 2}, 6e6, 1);
  };
  EXPECT_DOUBLE_EQ(times(false, {1000, 4000}).healthy_us, 1000);
  EXPECT_NEAR(times(false, {1000, 4000}).faulty_us, 2400, 240);
  EXPECT_NEAR(times(true, {600, 2400}).healthy_us, 1000, 100);
  EXPECT_DOUBLE_EQ(times(true, {600, 2400}).faulty_us, 2400);
  // What latency rules stays as it is.
  EXPECT_DOUBLE_EQ(times(true, {5000, 5000}).healthy_us, 5000);
  EXPECT_DOUBLE_EQ(times(false, {5000, 5000}).faulty_us, 5000);
}

TEST(Step, ABusTableSaysWhichEntriesWereNotMeasured) {
  Results results;
  results.records = {
      {.op = Operation::allreduce, .ranks = 2, .nodes = 2, .bytes = gibibyte, .time_us = 1e5}};
  const auto [table, warnings] = bus_table_of(CostModel(results), 1);
  EXPECT_FALSE(table.rates.contains({P::tp, Operation::allreduce}));
  EXPECT_THAT(warnings, Contains(BusTableWarning(
                            bus_table_warning::MissingEntry{P::tp, Operation::allreduce, false})));
  EXPECT_THAT(warnings,
              Contains(BusTableWarning(bus_table_warning::DerivedEntry{
                  P::dp, Operation::allgather, price_source::Relative{Operation::allreduce}})));
}

TEST(Step, SimaisModelHasItsUnitsAndOwnsUpToWhatIsFree) {
  const Workload workload = workload_of(workload_text(
      "8 all_gpus: 8", {"embedding_layer -1 556000 ALLREDUCE 16777216 1 BROADCAST 8 1 NONE 0",
                        "embedding_layer -1 556000 ALLREDUCE 67108864 1 NONE 0 1 NONE 0"}));
  const JobLayout layout = lay_out(workload, {});
  const BusTable table = bus_table_from("TP:\nallreduce: 300\n");
  const StepTime step = simai_step(workload, layout, table, {});
  EXPECT_NEAR(step.exposed_us[P::tp], 91.145 + 364.583, 1e-9);
  EXPECT_THAT(
      step.warnings,
      ElementsAre(StepWarning(step_warning::SimaiSkipsCollective{P::tp, Operation::broadcast})));
  EXPECT_THAT(refusal_of([&] { predict_step(workload, layout, pricer_of(table)); }),
              HasSubstr("w.txt, line 3: busbw.yaml has no bandwidth for TP.allgather"));
}

}  // namespace
}  // namespace commgauge::testing
