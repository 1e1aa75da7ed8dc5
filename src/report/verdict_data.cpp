#include <fmt/ranges.h>

#include <ostream>

#include "report/json.hpp"
#include "report/verdict.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

const char* unit_of(Metric metric) { return metric == Metric::latency ? "us" : "GB/s"; }

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json to_json(const Finding& finding) {
  Json pairs = Json::array();
  for (const auto& [src, dst] : finding.pairs) pairs.push_back(Json::array({src.str(), dst.str()}));
  return {{"kind", name_of(finding.kind)},
          {"hosts", finding.hosts},
          {"direction", name_of(finding.direction)},
          {"symptom", name_of(finding.symptom)},
          {"endpoints", finding.endpoints},
          {"layer", name_of(finding.layer)},
          {"measured", figure(finding.measured)},
          {"expected", figure(finding.expected)},
          {"unit", unit_of(finding.metric)},
          {"remeasured", finding.remeasured},
          {"summary", finding.summary},
          {"evidence", finding.evidence},
          {"doubt", finding.doubt},
          {"next_step", finding.next_step},
          {"pair_count", finding.pair_count},
          {"pairs", pairs},
          {"device", text_or_null(finding.device)},
          {"nics", finding.nics},
          {"switch", text_or_null(finding.switch_name)},
          {"action", name_of(finding.action)}};
}

Json to_json(const Tier& tier) {
  return {{"layer", name_of(tier.layer)},
          {"name", title_of(tier)},
          {"pairs", tier.pairs},
          {"GBps", figure(tier.GBps)},
          {"latency_us", figure(tier.latency_us)},
          {"share_of_expected", figure(tier.share_of_expected)}};
}

template <class T>
Json to_json(const std::vector<T>& items) {
  Json list = Json::array();
  for (const T& item : items) list.push_back(to_json(item));
  return list;
}

}  // namespace

std::string diagnosis_json_members(const Diagnosis& diagnosis) {
  const auto layer = diagnosis.first_short_layer;
  Json names = Json::array();
  for (const std::string& name : diagnosis.switch_names) names.push_back(text_or_null(name));
  Json tally = Json::array();
  for (const auto& [host, count] : diagnosis.findings_by_host)
    tally.push_back({{"host", host}, {"findings", count}});
  const Json json{{"verdict", name_of(diagnosis.verdict)},
                  {"basis", diagnosis.basis},
                  {"coverage", coverage_json(diagnosis.coverage)},
                  {"sensitivity",
                   {{"endpoint", figure(diagnosis.sensitivity.endpoint)},
                    {"pair", figure(diagnosis.sensitivity.pair)}}},
                  {"findings", to_json(diagnosis.findings)},
                  {"first_short_layer", layer ? Json(name_of(*layer)) : Json()},
                  {"unknowns", diagnosis.unknowns},
                  {"warnings", diagnosis.warnings},
                  {"properties", diagnosis.properties},
                  {"tiers", to_json(diagnosis.tiers)},
                  {"switches", diagnosis.switches},
                  {"healthy_hosts", diagnosis.healthy_hosts},
                  {"excluded_hosts", diagnosis.excluded_hosts},
                  {"uncleared_hosts", diagnosis.uncleared_hosts},
                  {"switch_names", names},
                  {"common_cause", text_or_null(diagnosis.common_cause)},
                  {"findings_by_host", tally}};
  return members_of(json);
}

void write_findings_csv(std::ostream& out, const Diagnosis& diagnosis) {
  out << "kind,hosts,direction,symptom,layer,measured,expected,unit,summary,evidence,doubt,next_"
         "step,device,action\n";
  const auto number = [](std::optional<double> value) { return value ? figure(value).dump() : ""; };
  for (const Finding& finding : diagnosis.findings) {
    out << fmt::format("{},{},{},{},{},{},{},{},{},{},{},{},{},{}\n", name_of(finding.kind),
                       csv_cell(fmt::format("{}", fmt::join(finding.hosts, " "))),
                       name_of(finding.direction), name_of(finding.symptom), name_of(finding.layer),
                       number(finding.measured), number(finding.expected), unit_of(finding.metric),
                       csv_cell(finding.summary), csv_cell(finding.evidence),
                       csv_cell(finding.doubt), csv_cell(finding.next_step),
                       csv_cell(finding.device), name_of(finding.action));
  }
}

}  // namespace commgauge
