#include <set>

#include "support/matchers.hpp"
#include "words/prediction/plan.hpp"
#include "words/prediction/step.hpp"
#include "words/prediction/warnings.hpp"

namespace commgauge::testing {
namespace {

template <class... Kinds>
void expect_own_wording_for_each(const std::variant<Kinds...>& /*tag*/) {
  const std::set<std::string> texts{describe(std::variant<Kinds...>(Kinds{}))...};
  EXPECT_EQ(texts.size(), sizeof...(Kinds));
}

TEST(PredictionWords, NoTwoKindsOfWarningReadAlike) {
  expect_own_wording_for_each(CostWarning());
  expect_own_wording_for_each(StepWarning());
  expect_own_wording_for_each(BusTableWarning());
  expect_own_wording_for_each(CalibrationWarning());
}

TEST(PredictionWords, WarningsPutEachFigureInItsPlace) {
  EXPECT_THAT(describe(CostWarning(
                  cost_warning::FarAboveLargestRun{Operation::allreduce, {2, 16, 4}, 12.5})),
              HasSubstr("12.5 times as large as the largest measured run of allreduce (16 ranks on "
                        "2 nodes, with 4 such groups sharing the NICs)"));
  EXPECT_THAT(describe(CostWarning(cost_warning::InterRateAssumed{8, 45})),
              HasSubstr("8 NICs of 45 GB/s"));
  EXPECT_THAT(describe(step_warning::OtherGpuCount{64, 32}), HasSubstr("for 64 GPUs, not 32"));
  EXPECT_THAT(describe(step_warning::OtherGroupSize{Parallelism::tp, 8, 1}),
              HasSubstr("--tp 1, but the workload was generated for 8"));
  EXPECT_EQ(describe(bus_table_warning::DerivedEntry{Parallelism::dp, Operation::reduce_scatter,
                                                     price_source::Links{}}),
            "DP.reducescatter was not measured, so it is derived from link rates.");
  EXPECT_THAT(describe(calibration_warning::MemoryMissed{0.4}),
              HasSubstr("memory_GB column by 40%"));
  EXPECT_THAT(describe({UncheckedFeature::gpu, UncheckedFeature::sliding_window}, {.name = "X1"}),
              ElementsAre("X1", "a sliding window"));
}

TEST(PredictionWords, WarningsThatWouldRepeatEachOtherBecomeOne) {
  using namespace cost_warning;
  const std::vector<StepWarning> warnings{
      CostWarning(FarAboveLargestSize{Operation::allgather}), CostWarning(IntraRateAssumed{360}),
      step_warning::EmptyPipelineMessages{}, CostWarning(FarAboveLargestSize{Operation::alltoall}),
      CostWarning(InterRateAssumed{8, 45})};
  EXPECT_THAT(
      describe_warnings(warnings),
      ElementsAre(HasSubstr("pp_comm"), HasSubstr("8 NICs of 45 GB/s on each node and 360 GB/s"),
                  HasSubstr("allgather and alltoall")));
}

TEST(PredictionWords, AFaultIsItsFindingOrAWhatIf) {
  const NetworkFault found{{"h5"}, 0.25, Finding{.summary = "h5 sends slowly"}};
  EXPECT_EQ(describe(found), "h5 sends slowly");
  EXPECT_THAT(describe_places(found), ElementsAre("h5"));
  EXPECT_EQ(describe(NetworkFault{.share = 0.5}), "one NIC is slow");
  EXPECT_THAT(describe_places({.share = 0.5}), ElementsAre("one NIC"));
}

}  // namespace
}  // namespace commgauge::testing
