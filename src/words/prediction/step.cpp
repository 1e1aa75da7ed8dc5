#include "words/prediction/step.hpp"

#include "analysis/step/fault.hpp"
#include "words/diagnosis/words.hpp"

#include <fmt/format.h>

#include "results/text.hpp"
#include "results/variant.hpp"

namespace commgauge {
namespace {

struct StepWarningWords {
  static std::string contradiction(std::string_view flag, int given, int written) {
    return fmt::format(
        "--{} {} contradicts the header's {}, and the rows stay as they are; for a what-if, "
        "generate the workload again",
        flag, given, written);
  }

  std::string operator()(const CostWarning& fact) const { return describe(fact); }
  std::string operator()(const step_warning::OtherGpuCount& fact) const {
    return fmt::format(
        "the workload is for {} GPUs; on {}, each does the same work, so the global batch changes",
        fact.written, fact.given);
  }
  std::string operator()(const step_warning::OtherGroupSize& fact) const {
    return contradiction(name_of(fact.group), fact.given, fact.written);
  }
  std::string operator()(const step_warning::OtherMicroBatches& fact) const {
    return contradiction("ga", fact.given, fact.written);
  }
  std::string operator()(const step_warning::GroupOfOneRank& fact) const {
    return fmt::format("a {} group has one rank, so nothing moves in its {}",
                       upper_case(name_of(fact.group)), count_of(fact.collectives, "collective"));
  }
  std::string operator()(const step_warning::EmptyPipelineMessages& /*fact*/) const {
    return "pp_comm is 0, so the stages send nothing; --pp-bytes gives a size";
  }
  std::string operator()(const step_warning::TooFewMicroBatchesToInterleave& /*fact*/) const {
    return "interleaving needs as many micro-batches as stages, so the real bubble is larger";
  }
  std::string operator()(const step_warning::SimaiSkipsCollective& fact) const {
    return fmt::format("SimAI leaves {} in {} groups unpriced here, so the total is too low",
                       name_of(fact.op), upper_case(name_of(fact.group)));
  }
  std::string operator()(const step_warning::SimaiSkipsPipeline& fact) const {
    return fmt::format(
        "pipeline traffic is unpriced, as {}",
        fact.has_bytes ? "--pp-overlap is 1, which is SimAI's default" : "pp_comm is 0");
  }
};

struct BusTableWarningWords {
  static std::string key(Parallelism section, Operation op) {
    return fmt::format("{}.{}", upper_case(name_of(section)), bus_table_key(op));
  }

  std::string operator()(const CostWarning& fact) const { return describe(fact); }
  std::string operator()(const bus_table_warning::DerivedEntry& fact) const {
    return fmt::format("{} is derived from {}", key(fact.section, fact.op), describe(fact.source));
  }
  std::string operator()(const bus_table_warning::MissingEntry& fact) const {
    return fmt::format("{} is null, as no bandwidth was measured {}; SimAI takes it as free",
                       key(fact.section, fact.op),
                       fact.crosses_nodes ? "across nodes" : "inside one node");
  }
  std::string operator()(const bus_table_warning::WholeNodesAssumed& /*fact*/) const {
    return "DP and EP are for one group that has whole nodes; with tensor parallelism several "
           "share each node's NICs, so give --tp";
  }
};

}  // namespace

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
    sentences.push_back("this fault is not priced: " + finding.summary);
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
