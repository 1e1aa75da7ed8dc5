#include "analysis/diagnose/hosts/strict.hpp"

#include <utility>

#include "analysis/diagnose/decisions/decisions.hpp"
#include "analysis/diagnose/facts/strict_warning.hpp"

namespace commgauge {
namespace {

// The hosts or endpoints that a warning is about. None stands for the whole run.
template <class Fact>
Names names_in_warning(const Fact& fact) {
  Names names;
  if constexpr (requires { fact.valueless_by_exception(); }) {
    names = std::visit([](const auto& one) { return names_in_warning(one); }, fact);
  } else if constexpr (requires { names = fact.hosts; }) {
    names = fact.hosts;
  } else if constexpr (requires { names = fact.endpoints; }) {
    names = fact.endpoints;
  } else if constexpr (requires { names = fact.holders; }) {
    names = fact.holders;
  } else if constexpr (requires { names.push_back(fact.host); }) {
    names = {fact.host};
  } else if constexpr (requires { fact.rises; }) {
    for (const auto& rise : fact.rises) names.push_back(rise.host);
  } else if constexpr (requires { fact.senders; }) {
    for (const auto& sender : fact.senders) names.push_back(sender.host);
  } else if constexpr (requires { fact.losses; }) {
    for (const auto& loss : fact.losses) names.push_back(loss.endpoint.str());
  }
  return names;
}

}  // namespace

void make_warnings_faults(Assessment& assessment, RateUnit unit) {
  for (Warning& warning : std::exchange(assessment.warnings, {})) {
    const Names names = names_in_warning(warning);
    const Hosts endpoints(names.begin(), names.end());
    Hosts hosts;
    for (const Endpoint endpoint : endpoints) hosts.insert(endpoint.host().str());
    assessment.faults.push_back({.kind = FindingKind::group,
                                 .hosts = {hosts.begin(), hosts.end()},
                                 .endpoints = {endpoints.begin(), endpoints.end()},
                                 .symptom = Symptom::warning,
                                 .layer = Layer::hardware,
                                 .pattern = pattern::Warned{std::make_shared<const StrictWarning>(
                                     StrictWarning{std::move(warning), unit})},
                                 .signs = {sign::Strict{}},
                                 .blames_hosts = false});
  }
}

void judge_strictly(const std::string& host, Assessment& assessment) {
  if (assessment.warnings.empty()) return;
  make_warnings_faults(assessment, RateUnit::gigabytes);
  for (Fault& fault : assessment.faults) {
    if (fault.symptom == Symptom::warning) fault.hosts = fault.endpoints = {host};
  }
  assessment.decisions = {};
  decide({host}, {}, assessment);
}

}  // namespace commgauge
