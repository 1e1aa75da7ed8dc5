// The verdict of a comparison: what it means, what it rests on, and what to do.
#include <fmt/ranges.h>

#include <cmath>

#include "results/text.hpp"
#include "words/comparison/comparison_words.hpp"

namespace commgauge {
namespace {

bool is_slowdown(const SweepChange& change) { return change.time_ratio > 1; }

std::string conclusion_of_slower(const ComparisonFacts& facts) {
  const auto slower = static_cast<std::size_t>(std::ranges::count_if(facts.changes, is_slowdown));
  std::vector<std::string> news;
  if (!facts.failures.empty())
    news.push_back(fmt::format("failed in {}", count_of(facts.failures.size(), "test")));
  if (slower > 0) news.push_back("is slower than the baseline in " + count_of(slower, "test"));
  return fmt::format("The candidate {}.", fmt::join(news, ", and "));
}

std::string conclusion_of_inconclusive(const ComparisonFacts& facts) {
  if (facts.rows == 0) {
    return "The baseline and the candidate have nothing in common: no operation ran in both at the "
           "same size on the same number of ranks.";
  }
  std::vector<std::string_view> reasons;
  if (!facts.is_covered) reasons.emplace_back("Some results could not be compared.");
  if (const auto& more = facts.launches_needed) {
    reasons.emplace_back(more->cause == MoreLaunches::Cause::unknown_noise
                             ? "There are too few launches to tell a small change from noise."
                             : "The launches are too noisy to rule out a change.");
  }
  return reasons.empty() ? "Some results look slower, but noise could explain that."
                         : fmt::to_string(fmt::join(reasons, " "));
}

std::string comparison_conclusion(const ComparisonFacts& facts) {
  if (facts.is_one_run())
    return "The baseline and the candidate are the same run, so this comparison shows nothing.";
  switch (facts.verdict) {
    case Trend::slower:
      return conclusion_of_slower(facts);
    case Trend::faster:
      return fmt::format(
          "The candidate is faster than the baseline in {}, and no slowdown was found.",
          count_of(facts.changes.size(), "test"));
    case Trend::same:
      return facts.resolution ? fmt::format(
                                    "No change was found. With 95% confidence, no range of sizes "
                                    "changed by more than {:.0f}% on average.",
                                    std::ceil(100 * *facts.resolution))
                              : "No change was found.";
    case Trend::inconclusive:
      break;
  }
  if (facts.changes.empty()) return conclusion_of_inconclusive(facts);
  return fmt::format("The candidate is faster in {}, but may be slower in others. {}",
                     count_of(facts.changes.size(), "test"), conclusion_of_inconclusive(facts));
}

std::string comparison_scope(const ComparisonFacts& facts) {
  if (facts.rows == 0) return "";
  std::vector<std::string> ops;
  for (const MainFigure& figure : facts.figures) ops.emplace_back(name_of(figure.sweep.op));
  const auto [baseline, candidate] = facts.launches;
  const std::string launches = fmt::format("{} launch{}", baseline, baseline == 1 ? "" : "es");
  return fmt::format(
      "Compared {}{}, from {}. A change under {:g}% is ignored.", count_of(facts.rows, "result"),
      ops.empty() ? "" : fmt::format(" ({})", list_some(ops, 3)),
      baseline == candidate
          ? launches + " on each side"
          : fmt::format("{} of the baseline and {} of the candidate", launches, candidate),
      100 * facts.threshold);
}

// A slow link slows every collective that crosses it, so those need no advice of their own.
std::vector<std::string> steps_for_links(const std::vector<SweepChange>& changes) {
  std::vector<std::string> hosts;
  std::vector<std::string> steps;
  for (const SweepChange& change : changes) {
    if (!is_slowdown(change)) continue;
    if (const auto* const own = std::get_if<change_scope::PairsOfHost>(&change.scope)) {
      add_once(hosts, own->host);
    } else if (std::holds_alternative<change_scope::AcrossGroup>(change.scope)) {
      add_once(steps, "Check the uplinks of the leaf switch that the slower group is on.");
    } else if (std::holds_alternative<change_scope::MostPairs>(change.scope)) {
      add_once(steps,
               "Most pairs are slower, so check what they share: switches, drivers, firmware and "
               "other jobs' traffic.");
    } else if (std::holds_alternative<change_scope::OnePair>(change.scope)) {
      add_once(steps,
               "Retest each slower pair with commgauge links --serial, and check the ports on its "
               "route.");
    }
  }
  if (!hosts.empty()) {
    steps.insert(steps.begin(),
                 fmt::format("Run commgauge diagnose on the candidate to see whether to drain {}. "
                             "A slow host also slows every collective that includes it.",
                             list_some(hosts, 4)));
  }
  return steps;
}

std::vector<std::string> steps_for_slower(const ComparisonFacts& facts) {
  std::vector<std::string> steps = steps_for_links(facts.changes);
  if (steps.empty() && std::ranges::any_of(facts.changes, is_slowdown)) {
    steps.emplace_back(facts.differences.empty()
                           ? "The two sides record the same libraries and settings. Run commgauge "
                             "check on the same hosts to look for a slow host or link. If it "
                             "passes, look at the switches and at other jobs' traffic."
                           : "Undo the changes to the set-up one at a time to find the cause, or "
                             "run commgauge check to look for a slow host or link.");
  }
  if (!facts.failures.empty())
    steps.insert(steps.begin(), "Run commgauge diagnose on the candidate to locate the failure.");
  return steps;
}

std::string comparison_next_step(const ComparisonFacts& facts) {
  if (facts.is_one_run()) return "Give one run from before the change and one from after it.";
  if (facts.verdict == Trend::slower)
    return fmt::to_string(fmt::join(steps_for_slower(facts), " "));
  if (facts.verdict != Trend::inconclusive) return "";
  if (facts.rows == 0) return "Run the same benchmark command before and after the change.";
  std::vector<std::string> steps;
  if (!facts.is_covered)
    steps.emplace_back("Run the missing tests again, with the same command on both sides.");
  constexpr int most_worth_asking = 50;
  if (const auto& more = facts.launches_needed; more && more->on_each_side > most_worth_asking) {
    steps.emplace_back(
        "More launches would hardly help. Run commgauge history on each side to see why its "
        "launches differ so much, or give a larger --threshold.");
  } else if (more) {
    steps.push_back(fmt::format(
        "Measure about {0} launches on each side. Add --launches {0} to the command, or under "
        "mpirun or srun, launch it in a loop and save each side's results in a folder.",
        more->on_each_side));
  }
  if (steps.empty()) return "Measure more launches on each side, and compare again.";
  return fmt::to_string(fmt::join(steps, " "));
}

}  // namespace

TrendWords describe_verdict(const ComparisonFacts& facts) {
  return {comparison_conclusion(facts), comparison_scope(facts), comparison_next_step(facts)};
}

}  // namespace commgauge
