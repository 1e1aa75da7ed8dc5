// What the verdict of a history rests on, and what it covers.
#include <cmath>

#include "analysis/history/change_points.hpp"
#include "results/text.hpp"
#include "words/diagnosis/words.hpp"
#include "words/history/history_words.hpp"

namespace commgauge {
namespace {

std::string history_conclusion(HistoryBasis basis) {
  switch (basis) {
    case HistoryBasis::worse:
      return "The latest runs are worse.";
    case HistoryBasis::recurring_fault:
      return "A fault keeps coming back.";
    case HistoryBasis::latest_run_bad:
      return "The latest run is bad; the next will tell whether that lasts.";
    case HistoryBasis::could_be_noise:
      return "The latest runs look worse, but noise could explain it.";
    case HistoryBasis::too_few_runs:
      return fmt::format("It takes {} to show a change; compare takes two.", least_runs);
    case HistoryBasis::not_all_followed:
      return "Not everything could be followed into the latest run.";
    case HistoryBasis::no_worse:
      return "The latest runs are no worse than those before.";
  }
  return {};
}

struct NoVerdictWords {
  std::string operator()(const CoverageItem& untested) const {
    return describe(untested, RateUnit::gigabytes).reason;
  }
  std::string operator()(const std::shared_ptr<const Assessment>& assessment) const {
    return describe_basis(*assessment, RateUnit::gigabytes);
  }
};

struct HistoryCoverageWords {
  CoverageStatus status;

  Coverage operator()(const HistoryCoverage::Followed& fact) const {
    return {describe_subject(fact.subject), status, count_of(fact.runs, "run") + '.'};
  }
  Coverage operator()(const HistoryCoverage::TooNoisy& fact) const {
    return {
        describe_subject(fact.subject), status,
        fact.least_step
            ? fmt::format(
                  "The runs are so few or so unlike that three would show only a step of {:.0f}%.",
                  5 * std::ceil(20 * *fact.least_step))
            : "The runs are so few or so unlike that a step may not show."};
  }
  Coverage operator()(const HistoryCoverage::TooFewRuns& fact) const {
    return {describe_subject(fact.subject), status,
            fmt::format("Fewer than {} runs have it.", least_runs)};
  }
  Coverage operator()(const HistoryCoverage::NoLongerMeasured& fact) const {
    return {describe_subject(fact.subject), status,
            fmt::format("No run since {} has it.", fact.last_run)};
  }
  Coverage operator()(const HistoryCoverage::LostWhileSlower& fact) const {
    return {describe_subject(fact.subject), status,
            "It was still slower when it was last measured, and the latest run lacks it."};
  }
  Coverage operator()(const HistoryCoverage::NeverWorked& fact) const {
    return {describe_subject(fact.subject), status, "It has not worked in any run."};
  }
  Coverage operator()(HistoryCoverage::NothingFollowed /*fact*/) const {
    return {"the series", status,
            fmt::format("Nothing in the latest run was measured in {} runs.", least_runs)};
  }
  Coverage operator()(const HistoryCoverage::UnreadInput& fact) const {
    Coverage entry = fact.entry;
    entry.status = status;
    return entry;
  }
  Coverage operator()(const HistoryCoverage::UnfinishedRun& fact) const {
    return {fact.run, status,
            fact.is_latest ? "The latest run did not finish." : "The run did not finish."};
  }
  Coverage operator()(const HistoryCoverage::FaultOfUnknownAge& fact) const {
    return {fact.first_run, status,
            "The first run has no verdict, so the fault of the latest may be new."};
  }
  Coverage operator()(const HistoryCoverage::LatestWithoutVerdict& fact) const {
    return {fact.run, status, std::visit(NoVerdictWords(), fact.why)};
  }
};

}  // namespace

std::string describe_basis(const History& history) {
  const std::vector<RunStamp>& runs = history.runs;
  std::string text = count_of(runs.size(), "run");
  if (!runs.empty() && runs.front().time_s && runs.back().time_s)
    text += fmt::format(" from {} to {} UTC", format_date(*runs.front().time_s),
                        format_date(*runs.back().time_s));
  text += fmt::format(", at a threshold of {:g}%. {}", 100 * history.threshold,
                      history_conclusion(history.basis));
  if (history.latest_fault)
    text += fmt::format(" The latest fails its own diagnosis: {}.",
                        describe_fault(history.latest_fault));
  return text;
}

std::vector<Coverage> describe_coverage(const History& history) {
  std::vector<Coverage> coverage;
  for (const HistoryCoverage& entry : history.coverage)
    coverage.push_back(std::visit(HistoryCoverageWords{entry.status}, entry.fact));
  return coverage;
}

}  // namespace commgauge
