#include "words/prediction/plan.hpp"

#include <fmt/format.h>

namespace commgauge {
namespace {

struct CalibrationWarningWords {
  static std::string missed(std::string_view column, double error) {
    return fmt::format(
        "Even after calibration, the predictions typically differ from its {} column by {:.0f}%. "
        "Check that column's unit, the layouts, and the measurements given with --from.",
        column, 100 * error);
  }

  std::string operator()(const calibration_warning::StepTimeMissed& fact) const {
    return missed("step_s", fact.median_error);
  }
  std::string operator()(const calibration_warning::MemoryMissed& fact) const {
    return missed("memory_GB", fact.median_error);
  }
  std::string operator()(const calibration_warning::ImplausibleSpeed& fact) const {
    return fmt::format(
        "Its steps take {:.3g} times as long as is usual for such jobs. Check that step_s is in "
        "seconds.",
        fact.factor);
  }
};

std::string_view unchecked_feature_words(UncheckedFeature feature, const GpuType& gpu) {
  switch (feature) {
    case UncheckedFeature::gpu:
      return gpu.name;
    case UncheckedFeature::experts:
      return "experts";
    case UncheckedFeature::latent_attention:
      return "latent attention";
    case UncheckedFeature::grouped_query_attention:
      return "grouped-query attention";
    case UncheckedFeature::sliding_window:
      return "a sliding window";
    case UncheckedFeature::context_parallelism:
      return "context parallelism";
    case UncheckedFeature::sharding_with_tp_or_pp:
      return "ZeRO 2 or 3 beside TP or PP";
    case UncheckedFeature::memory_savings:
      return "the memory of ZeRO 2 and 3, interleaving and recomputation";
  }
  return {};
}

}  // namespace

std::string describe(const CalibrationWarning& warning) {
  return std::visit(CalibrationWarningWords{}, warning);
}

std::vector<std::string> describe(const std::vector<UncheckedFeature>& features,
                                  const GpuType& gpu) {
  std::vector<std::string> names;
  for (const UncheckedFeature feature : features)
    names.emplace_back(unchecked_feature_words(feature, gpu));
  return names;
}

std::string_view describe(LayoutFeature feature) {
  switch (feature) {
    case LayoutFeature::tp_beyond_kv_heads:
      return "a TP larger than the number of key-value heads";
    case LayoutFeature::tp_without_sequence_parallelism:
      return "TP without sequence parallelism";
    case LayoutFeature::expert_tp_without_sequence_parallelism:
      return "experts with TP but without sequence parallelism";
    case LayoutFeature::expert_parallelism:
      return "expert-parallel groups inside the DP groups";
    case LayoutFeature::unsharded_dp_with_other_parallelism:
      return "unsharded DP together with other kinds of parallelism";
    case LayoutFeature::zero_1:
      return "ZeRO 1";
    case LayoutFeature::zero_2_or_3:
      return "ZeRO 2 or 3";
    case LayoutFeature::zero_2_or_3_in_pipeline:
      return "ZeRO 2 or 3 in a pipeline";
    case LayoutFeature::interleaving:
      return "an interleaved pipeline schedule";
    case LayoutFeature::over_two_chunks:
      return "more than two model chunks on each GPU";
    case LayoutFeature::selective_recomputation:
      return "selective recomputation";
    case LayoutFeature::attention_only_recomputation:
      return "recomputation of attention alone";
  }
  return {};
}

}  // namespace commgauge
