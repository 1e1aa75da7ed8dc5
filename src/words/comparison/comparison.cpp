// The public compare(): the analysis, and then its wording.
#include <cmath>

#include "results/text.hpp"
#include "words/comparison/comparison_words.hpp"

namespace commgauge {
namespace {

std::string_view why_more_launches(MoreLaunches::Cause cause) {
  switch (cause) {
    case MoreLaunches::Cause::noisy_launches:
      return "The launches differ too much among themselves.";
    case MoreLaunches::Cause::unknown_noise:
      return "One launch cannot show how much launches differ.";
  }
  return {};
}

std::string comparison_basis(const ComparisonFacts& facts) {
  if (facts.rows == 0)
    return "The two have nothing in common: no operation ran at one size on the same number of "
           "ranks.";
  std::string text = fmt::format("{}, from {} and {} launches, at a threshold of {:g}%.",
                                 count_of(facts.rows, "row"), facts.launches[0], facts.launches[1],
                                 100 * facts.threshold);
  if (!facts.is_covered) text += " Not everything could be compared.";
  if (facts.verdict == Trend::same && facts.resolution)
    text += fmt::format(" No range of sizes changed by more than {:.0f}%.",
                        std::ceil(100 * *facts.resolution));
  if (const auto& more = facts.launches_needed)
    text += fmt::format(" {} About {} launches a side would decide; --launches collects them.",
                        why_more_launches(more->cause), more->on_each_side);
  return text;
}

}  // namespace

Comparison describe_comparison(const ComparisonFacts& facts) {
  const auto describe_all = [](const std::vector<SweepChange>& found) {
    std::vector<Change> changes;
    std::ranges::transform(found, std::back_inserter(changes), describe_change);
    return changes;
  };
  Comparison comparison{.verdict = facts.verdict,
                        .basis = comparison_basis(facts),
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
