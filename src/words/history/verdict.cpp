// What the verdict of a history rests on, and what it covers.
#include <cmath>

#include "analysis/history/change_points.hpp"
#include "results/text.hpp"
#include "words/diagnosis/words.hpp"
#include "words/history/history_words.hpp"

namespace commgauge {
namespace {

std::vector<std::string> absent_faulty_hosts(const History& history) {
  std::vector<std::string> hosts;
  for (const HostHistory& host : history.hosts) {
    if (host.is_absent_with_fault) hosts.push_back(host.host);
  }
  return hosts;
}

std::string conclusion_without_runs(const History& history) {
  if (history.before_since.empty()) return "None of the inputs holds a run.";
  return fmt::format("--since left out {}. The latest is {}.",
                     history.before_since.size() == 1
                         ? "the only run"
                         : fmt::format("all {} runs", history.before_since.size()),
                     title_of(history.before_since.back()));
}

std::string history_conclusion(const History& history) {
  switch (history.basis) {
    case HistoryBasis::worse:
      return "The latest runs are worse than the earlier ones.";
    case HistoryBasis::recurring_fault:
      return "A fault keeps coming back.";
    case HistoryBasis::latest_run_bad:
      return "The latest run is worse than the earlier ones, but one run does not show whether "
             "that will last.";
    case HistoryBasis::could_be_noise:
      return "The latest runs look worse than the earlier ones, but noise could explain it.";
    case HistoryBasis::too_few_runs:
      return history.runs.empty()
                 ? conclusion_without_runs(history)
                 : fmt::format("It takes at least {} runs to tell a change from noise.",
                               least_runs);
    case HistoryBasis::not_all_followed:
      return "Some results of the latest run are missing, or could not be compared with earlier "
             "runs.";
    case HistoryBasis::faulty_host_absent: {
      const std::vector<std::string> hosts = absent_faulty_hosts(history);
      return fmt::format(
          "{} had a fault, and no later run shows a repair: the latest run does not include {}. "
          "Nothing else has become worse.",
          list_some(hosts, 4), hosts.size() == 1 ? "this host" : "these hosts");
    }
    case HistoryBasis::no_worse:
      break;
  }
  return history.verdict == Trend::faster
             ? "The latest change was for the better, and nothing has become worse."
             : "The latest runs are no worse than the earlier ones.";
}

std::string conclusion_with_latest_fault(const History& history) {
  if (!history.latest_fault) return history_conclusion(history);
  const std::string fault = describe_fault(history.latest_fault);
  // A fault that was there from the first run is no change, but must not pass for an all-clear.
  return history.basis == HistoryBasis::no_worse
             ? fmt::format("The latest run has a fault: {}. The earlier runs were no better.",
                           fault)
             : fmt::format("{} The latest run has a fault: {}.", history_conclusion(history),
                           fault);
}

std::string history_scope(const History& history) {
  const std::vector<RunStamp>& runs = history.runs;
  if (runs.empty()) return "";
  std::string text = "Read " + count_of(runs.size(), "run");
  if (runs.size() > 1 && runs.front().time_s && runs.back().time_s)
    text += fmt::format(" from {} to {} UTC", format_date(*runs.front().time_s),
                        format_date(*runs.back().time_s));
  if (!history.before_since.empty())
    text += fmt::format("; --since left out {} more", history.before_since.size());
  return text + fmt::format(". A change under {:g}% is ignored.", 100 * history.threshold);
}

std::string step_for_basis(const History& history) {
  switch (history.basis) {
    case HistoryBasis::worse:
    case HistoryBasis::recurring_fault:
      return "After a repair, or to accept the new speed, use --since DATE to leave out the "
             "earlier runs.";
    case HistoryBasis::latest_run_bad:
      return "Repeat the latest run, and run commgauge history again.";
    case HistoryBasis::could_be_noise:
      return "Add two or three more runs, and run commgauge history again.";
    case HistoryBasis::too_few_runs:
      if (!history.before_since.empty()) return "Give an earlier time to --since, or leave it out.";
      return history.runs.size() < 2
                 ? "Save each run's result file in one folder, and give that folder."
                 : "Add more runs, or use commgauge compare on two of them.";
    case HistoryBasis::not_all_followed:
      return "Repeat the latest run with the same command as the earlier ones, and run commgauge "
             "history again.";
    case HistoryBasis::faulty_host_absent:
      return fmt::format(
          "After the repair, include {} in the next run. For a host that is gone for good, use "
          "--since DATE to leave out its runs.",
          list_some(absent_faulty_hosts(history), 4));
    case HistoryBasis::no_worse:
      break;
  }
  return "";
}

std::string history_next_step(const History& history) {
  std::string step = step_for_basis(history);
  // An event of the latest run comes with that advice itself.
  if (!history.latest_fault || history.basis == HistoryBasis::latest_run_bad) return step;
  return fmt::format("Run commgauge diagnose on {} to see the evidence and what to repair.{}{}",
                     history.runs.back().name, step.empty() ? "" : " ", step);
}

struct NoVerdictWords {
  RateUnit unit;

  std::string operator()(const CoverageItem& untested) const {
    const Coverage entry = describe(untested, unit);
    return fmt::format("Not tested: {}. {}", entry.subject, entry.reason);
  }
  std::string operator()(const std::shared_ptr<const Assessment>& assessment) const {
    return describe_basis(*assessment, unit);
  }
};

struct HistoryCoverageWords {
  CoverageStatus status;
  RateUnit unit;

  Coverage operator()(const HistoryCoverage::Followed& fact) const {
    return {describe_subject(fact.subject), status,
            fmt::format("Compared {}.", count_of(fact.runs, "run"))};
  }
  Coverage operator()(const HistoryCoverage::TooNoisy& fact) const {
    return {describe_subject(fact.subject), status,
            fact.least_step
                ? fmt::format(
                      "These runs are too few or too noisy to show a change smaller than {:.0f}%.",
                      5 * std::ceil(20 * *fact.least_step))
                : "These runs are too few or too noisy to show even a large change."};
  }
  Coverage operator()(const HistoryCoverage::TooFewRuns& fact) const {
    return {describe_subject(fact.subject), status,
            fmt::format("Fewer than {} runs measured this.", least_runs)};
  }
  Coverage operator()(const HistoryCoverage::NoLongerMeasured& fact) const {
    return {describe_subject(fact.subject), status,
            fmt::format("No run after {} measured this.", fact.last_run)};
  }
  Coverage operator()(const HistoryCoverage::LostWhileSlower& fact) const {
    return {
        describe_subject(fact.subject), status,
        "This was still slow when it was last measured, and the latest run did not measure it."};
  }
  Coverage operator()(const HistoryCoverage::NeverWorked& fact) const {
    return {describe_subject(fact.subject), status, "This test has failed in every run."};
  }
  Coverage operator()(HistoryCoverage::NothingFollowed /*fact*/) const {
    return {
        "the latest run", status,
        fmt::format("None of the tests in the latest run has been measured in at least {} runs.",
                    least_runs)};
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
            "This first run has no verdict, so it does not show whether the latest run's fault is "
            "new."};
  }
  Coverage operator()(const HistoryCoverage::LatestWithoutVerdict& fact) const {
    return {fact.run, status,
            "The latest run has no verdict. " + std::visit(NoVerdictWords{unit}, fact.why)};
  }
  Coverage operator()(const HistoryCoverage::FaultyHostAbsent& fact) const {
    return {fact.host,
            status,
            fmt::format("{} had a fault, and no run after {} includes this host.", fact.host,
                        fact.last_run),
            {fact.host}};
  }
};

}  // namespace

TrendWords describe_verdict(const History& history) {
  return {conclusion_with_latest_fault(history), history_scope(history),
          history_next_step(history)};
}

std::string describe_basis(const History& history) {
  return describe_verdict(history).in_one_paragraph();
}

Coverage describe(const HistoryCoverage& entry, RateUnit unit) {
  return std::visit(HistoryCoverageWords{entry.status, unit}, entry.fact);
}

std::vector<Coverage> describe_coverage(const History& history, RateUnit unit) {
  std::vector<Coverage> coverage;
  for (const HistoryCoverage& entry : history.coverage) coverage.push_back(describe(entry, unit));
  return coverage;
}

}  // namespace commgauge
