// The public Diagnosis: the facts and decisions of an assessment, with their words.
#include <map>
#include <set>

#include "analysis/diagnose/assess.hpp"
#include "words/diagnosis/fault_words.hpp"
#include "words/diagnosis/words.hpp"

namespace commgauge {
namespace {

// What is in doubt outranks what was tested, and that outranks what one of the inputs lacks.
int weight_of(CoverageStatus status) {
  return status == CoverageStatus::untested  ? 3
         : status == CoverageStatus::partial ? 2
         : status == CoverageStatus::tested  ? 1
                                             : 0;
}

// The weightiest status stands, with all its reasons.
Coverage join_entries(const std::vector<const Coverage*>& entries) {
  const Coverage& first = **std::ranges::max_element(
      entries, {}, [](const Coverage* entry) { return weight_of(entry->status); });
  Coverage joined{first.subject, first.status, ""};
  std::set<std::string_view> reasons;
  std::set<std::string_view> hosts;
  for (const Coverage* entry : entries) {
    if (entry->status != joined.status) continue;
    if (reasons.insert(entry->reason).second)
      joined.reason += (joined.reason.empty() ? "" : " ") + entry->reason;
    std::ranges::copy_if(entry->hosts, std::back_inserter(joined.hosts),
                         [&](const std::string& host) { return hosts.insert(host).second; });
  }
  return joined;
}

std::vector<Coverage> one_for_each_subject(const std::vector<Coverage>& entries) {
  std::vector<std::vector<const Coverage*>> groups;
  std::map<std::string_view, std::size_t> place_of;
  for (const Coverage& entry : entries) {
    const auto [place, is_new] = place_of.try_emplace(entry.subject, groups.size());
    (is_new ? groups.emplace_back() : groups[place->second]).push_back(&entry);
  }
  std::vector<Coverage> joined;
  std::ranges::transform(groups, std::back_inserter(joined), join_entries);
  return joined;
}

}  // namespace

Finding describe(const Fault& fault, RateUnit unit) {
  return {.kind = fault.kind,
          .hosts = fault.hosts,
          .endpoints = fault.endpoints,
          .direction = fault.direction,
          .symptom = fault.symptom,
          .layer = fault.layer,
          .metric = fault.metric,
          .measured = fault.measured,
          .expected = fault.expected,
          .pair_count = fault.pair_count,
          .pairs = fault.pairs,
          .remeasured = fault.remeasured,
          .summary = summary_of(fault),
          .evidence = evidence_of(fault, unit),
          .doubt = caveats_of(fault),
          .next_step = next_step_of(fault),
          .action = fault.action,
          .blames_hosts = fault.blames_hosts,
          .device = fault.device,
          .nics = fault.nics,
          .switch_name = fault.switch_name};
}

Diagnosis describe(const Assessment& assessment, RateUnit unit) {
  const Decisions& decisions = assessment.decisions;
  Diagnosis diagnosis{.verdict = decisions.verdict,
                      .basis = describe_basis(assessment, unit),
                      .tiers = assessment.tiers,
                      .switches = assessment.switches,
                      .switch_names = assessment.switch_names,
                      .leaves = assessment.leaves,
                      .healthy_hosts = decisions.cleared,
                      .excluded_hosts = decisions.excluded,
                      .uncleared_hosts = decisions.uncleared,
                      .sensitivity = assessment.sensitivity,
                      .common_cause = describe_common_cause(assessment),
                      .findings_by_host = assessment.faults_by_host};
  for (const Fault& fault : assessment.faults) {
    diagnosis.findings.push_back(describe(fault, unit));
    diagnosis.first_short_layer =
        std::min(fault.layer, diagnosis.first_short_layer.value_or(fault.layer));
  }
  for (const CoverageItem& item : assessment.coverage) {
    const Coverage& entry = diagnosis.coverage.emplace_back(describe(item, unit));
    if (entry.status == CoverageStatus::untested) diagnosis.unknowns.push_back(entry.reason);
  }
  diagnosis.coverage = one_for_each_subject(diagnosis.coverage);
  for (const Warning& one : assessment.warnings) diagnosis.warnings.push_back(describe(one, unit));
  for (const Property& one : assessment.properties) diagnosis.properties.push_back(describe(one));
  return diagnosis;
}

Diagnosis diagnose(const Results& results, const DiagnoseOptions& options) {
  return describe(assess(results, options), options.unit);
}

}  // namespace commgauge
