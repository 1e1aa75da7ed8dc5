// The public compare(): the analysis, and then its wording.
#include <algorithm>

#include "words/comparison/comparison_words.hpp"

namespace commgauge {

Comparison describe_comparison(const ComparisonFacts& facts) {
  const auto describe_all = [](const std::vector<SweepChange>& found) {
    std::vector<Change> changes;
    std::ranges::transform(found, std::back_inserter(changes), describe_change);
    return changes;
  };
  Comparison comparison{.verdict = facts.verdict,
                        .basis = describe_verdict(facts).in_one_paragraph(),
                        .changes = describe_all(facts.changes),
                        .undecided = describe_all(facts.undecided),
                        .failures = describe_all(facts.failures),
                        .rows = facts.rows,
                        .launches = facts.launches,
                        .resolution = facts.resolution,
                        .differences = describe_differences(facts.differences),
                        .coverage = describe_coverage(facts),
                        .threshold = facts.threshold};
  if (facts.launches_needed) comparison.launches_needed = facts.launches_needed->on_each_side;
  std::ranges::transform(facts.warnings, std::back_inserter(comparison.warnings), describe_warning);
  return comparison;
}

Comparison compare(const Results& baseline, const Results& candidate,
                   const CompareOptions& options) {
  return describe_comparison(comparison_facts(baseline, candidate, options.threshold));
}

}  // namespace commgauge
