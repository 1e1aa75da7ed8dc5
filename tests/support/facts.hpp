// Ways to ask what an assessment found, without reading any sentence.
#pragma once

#include <stdexcept>
#include <typeinfo>

#include "analysis/diagnose/facts/assessment.hpp"

namespace commgauge::testing {

// Among all that its faults hold, its warnings and properties, and the reasons of its coverage.
template <class Fact>
std::vector<Fact> facts_in(const Assessment& assessment) {
  std::vector<Fact> facts;
  const auto take = [&](const auto& any) {
    if (const Fact* const fact = fact_in<Fact>(any)) facts.push_back(*fact);
  };
  for (const Fault& fault : assessment.faults) {
    take(fault.pattern);
    if (fault.cause) take(*fault.cause);
    if (fault.alternative) take(*fault.alternative);
    std::ranges::for_each(fault.hints, take);
  }
  std::ranges::for_each(assessment.warnings, take);
  for (const Property& property : assessment.properties) take(property.fact);
  for (const CoverageItem& item : assessment.coverage) take(item.reason);
  return facts;
}

template <class Fact>
bool shows(const Assessment& assessment) {
  return !facts_in<Fact>(assessment).empty();
}

template <class Fact>
Fact the_only(const Assessment& assessment) {
  const std::vector<Fact> facts = facts_in<Fact>(assessment);
  if (facts.size() != 1)
    throw std::runtime_error(std::to_string(facts.size()) + " of " + typeid(Fact).name());
  return facts[0];
}

inline std::vector<CoverageItem> items_of(const Assessment& assessment, CoverageStatus status) {
  std::vector<CoverageItem> items = assessment.coverage;
  std::erase_if(items, [&](const CoverageItem& item) { return item.status != status; });
  return items;
}

// The one thing that is untested, which must be so for this reason.
template <class Fact>
Fact the_gap(const Assessment& assessment) {
  const std::vector<CoverageItem> gaps = items_of(assessment, CoverageStatus::untested);
  if (gaps.size() != 1) throw std::runtime_error(std::to_string(gaps.size()) + " gaps");
  return the_only<Fact>({.coverage = gaps});
}

// A device and the type of what is wrong with it, in a form that a failed test can print.
template <class Cause>
std::string blame_on(const std::string& device) {
  return device + ": " + typeid(Cause).name();
}

inline Names blame_in(const Assessment& assessment) {
  Names keys;
  for (const Fault& fault : assessment.faults) {
    const auto key = [&]<class Cause>(const Cause&) { return blame_on<Cause>(fault.device); };
    if (fault.cause) keys.push_back(std::visit(key, *fault.cause));
  }
  return keys;
}

}  // namespace commgauge::testing
