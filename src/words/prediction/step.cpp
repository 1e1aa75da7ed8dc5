#include "words/prediction/step.hpp"

#include "analysis/step/fault.hpp"
#include "words/diagnosis/words.hpp"
#include "words/prediction/warnings.hpp"

#include <fmt/format.h>

#include "results/text.hpp"
#include "results/variant.hpp"

namespace commgauge {
namespace {

struct StepWarningWords {
  static std::string contradiction(std::string_view flag, int given, int written) {
    return fmt::format(
        "You gave --{} {}, but the workload was generated for {}. Its compute times and message "
        "sizes are not adjusted; generate the workload again for the new value.",
        flag, given, written);
  }

  std::string operator()(const CostWarning& fact) const { return describe(fact); }
  std::string operator()(const step_warning::OtherGpuCount& fact) const {
    return fmt::format(
        "The workload was generated for {} GPUs, not {}. Assuming that each GPU does the same "
        "work, which changes the global batch size.",
        fact.written, fact.given);
  }
  std::string operator()(const step_warning::OtherGroupSize& fact) const {
    return contradiction(name_of(fact.group), fact.given, fact.written);
  }
  std::string operator()(const step_warning::OtherMicroBatches& fact) const {
    return contradiction("ga", fact.given, fact.written);
  }
  std::string operator()(const step_warning::GroupOfOneRank& fact) const {
    return fmt::format("Each {} group has only one rank, so no time is counted for its {}.",
                       upper_case(name_of(fact.group)), count_of(fact.collectives, "collective"));
  }
  std::string operator()(const step_warning::EmptyPipelineMessages& /*fact*/) const {
    return "The workload has pp_comm 0, so no traffic between pipeline stages is counted. Give the "
           "size of those messages with --pp-bytes.";
  }
  std::string operator()(const step_warning::TooFewMicroBatchesToInterleave& /*fact*/) const {
    return "An interleaved schedule needs at least as many micro-batches as pipeline stages. This "
           "job has fewer, so the real pipeline bubble will be larger.";
  }
  std::string operator()(const step_warning::SimaiSkipsCollective& fact) const {
    return fmt::format(
        "SimAI counts no time for {} in the {} groups of this job, so the total is too low.",
        name_of(fact.op), upper_case(name_of(fact.group)));
  }
  std::string operator()(const step_warning::SimaiSkipsPipeline& fact) const {
    return fmt::format("No time is counted for traffic between pipeline stages, because {}.",
                       fact.has_bytes ? "--pp-overlap is 1, which is SimAI's default"
                                      : "the workload has pp_comm 0");
  }
};

struct BusTableWarningWords {
  static std::string key(Parallelism section, Operation op) {
    return fmt::format("{}.{}", upper_case(name_of(section)), bus_table_key(op));
  }

  std::string operator()(const CostWarning& fact) const { return describe(fact); }
  std::string operator()(const bus_table_warning::DerivedEntry& fact) const {
    return fmt::format("{} was not measured, so it is derived from {}.", key(fact.section, fact.op),
                       describe(fact.source));
  }
  std::string operator()(const bus_table_warning::MissingEntry& fact) const {
    return fmt::format(
        "{} is null, because no bandwidth was measured {}. SimAI will count no time for it.",
        key(fact.section, fact.op), fact.crosses_nodes ? "between nodes" : "inside one node");
  }
  std::string operator()(const bus_table_warning::WholeNodesAssumed& /*fact*/) const {
    return "The DP and EP rates assume that one group has each node's NICs to itself. If the job "
           "uses tensor parallelism, several groups share the NICs; give its size with --tp.";
  }
};

template <class Fact>
std::optional<Fact> cost_fact_in(const StepWarning& warning) {
  const auto* const fact = std::get_if<Fact>(std::get_if<CostWarning>(&warning));
  return fact == nullptr ? std::nullopt : std::optional(*fact);
}

}  // namespace

std::vector<std::string> describe_warnings(const std::vector<StepWarning>& warnings) {
  std::vector<std::string> sentences;
  std::vector<Operation> oversized;
  std::optional<cost_warning::IntraRateAssumed> inside;
  std::optional<cost_warning::InterRateAssumed> between;
  for (const StepWarning& warning : warnings) {
    if (const auto size = cost_fact_in<cost_warning::FarAboveLargestSize>(warning)) {
      oversized.push_back(size->op);
    } else if (const auto intra = cost_fact_in<cost_warning::IntraRateAssumed>(warning);
               intra && !inside) {
      inside = intra;
    } else if (const auto inter = cost_fact_in<cost_warning::InterRateAssumed>(warning);
               inter && !between) {
      between = inter;
    } else {
      sentences.push_back(describe(warning));
    }
  }
  if (inside || between) sentences.push_back(describe_usual_links(inside, between));
  if (!oversized.empty()) sentences.push_back(describe_oversized(oversized));
  return sentences;
}

std::string describe(const StepWarning& warning) { return std::visit(StepWarningWords{}, warning); }

std::string describe(const BusTableWarning& warning) {
  return std::visit(BusTableWarningWords{}, warning);
}

std::string describe(const NetworkFault& fault) {
  return fault.finding ? fault.finding->summary : "one NIC is slow";
}

std::vector<std::string> describe_places(const NetworkFault& fault) {
  return fault.finding ? fault.hosts : std::vector<std::string>{"one NIC"};
}

std::vector<std::string> describe_unpriced(const ExtractedFaults& faults) {
  std::vector<std::string> sentences;
  for (const Finding& finding : faults.unpriced)
    sentences.push_back(fmt::format(
        "The prediction does not allow for this fault in the measurements: {}.", finding.summary));
  return sentences;
}

std::string describe(const MeasuredOverlap& overlap) {
  std::vector<std::string> names;
  for (const Operation op : overlap.ops) names.emplace_back(name_of(op));
  return with_path(fmt::format("{} of {}", list_some(names), format_memory(overlap.record->bytes)),
                   *overlap.record);
}

ExtractedFaults extract_faults(Results& results) {
  const SeparatedFaults faults = separate_faults(results);
  ExtractedFaults worded{faults.price};
  if (worded.worst) worded.worst->finding = describe(faults.priced, RateUnit::gigabytes);
  for (const Fault& fault : faults.unpriced)
    worded.unpriced.push_back(describe(fault, RateUnit::gigabytes));
  return worded;
}

}  // namespace commgauge
