#include "words/history/overtaken_runs.hpp"

#include "results/text.hpp"
#include "words/diagnosis/words.hpp"

namespace commgauge {
namespace {

std::string run_with_date(const RunStamp& run) {
  return run.time_s ? fmt::format("{} ({} UTC)", run.name, format_date(*run.time_s)) : run.name;
}

std::string runs_of_night(const UsedNight& night) {
  const std::vector<RunStamp>& runs = night.runs;
  if (runs.empty()) return "an earlier run";
  if (runs.size() == 1) return run_with_date(runs[0]);
  return fmt::format("the {} runs from {} to {}", runs.size(), run_with_date(runs.front()),
                     run_with_date(runs.back()));
}

void add_earlier_night(const UsedNight& night, std::vector<Coverage>& entries) {
  const auto add = [&](const Names& hosts, const std::string& reason) {
    if (!hosts.empty()) entries.push_back({list_some(hosts), CoverageStatus::absent, reason});
  };
  const auto them = [](const Names& hosts) { return hosts.size() == 1 ? "it" : "them"; };
  const std::string runs = runs_of_night(night);
  add(night.hosts, fmt::format("No later run has tested {0}, so what is said of {0} is from {1}.",
                               them(night.hosts), runs));
  add(night.unjudged,
      fmt::format("The last test was in {}, and did not clear {}. Run check on {} again.", runs,
                  them(night.unjudged), them(night.unjudged)));
  add(night.retested_in_part,
      fmt::format("Later runs left out some tests, so the results of those are from {}.", runs));
}

}  // namespace

std::string describe_latest_night(const RecentRuns& recent) {
  if (recent.nights.empty() || recent.nights[0].runs.empty()) return "";
  const UsedNight& night = recent.nights[0];
  const bool has_others = recent.nights.size() > 1 || !recent.overtaken.empty() ||
                          !recent.episodes.empty() || recent.before_since > 0;
  if (night.runs.size() == 1)
    return has_others ? fmt::format("Used the latest run, {}.", runs_of_night(night)) : "";
  if (!has_others && !night.runs.back().time_s)
    return fmt::format("Used {} together, since they have no dates.", runs_of_night(night));
  return fmt::format("Used {} together.", runs_of_night(night));
}

std::vector<Coverage> describe_earlier_runs(const RecentRuns& recent) {
  std::vector<Coverage> entries;
  const auto add = [&](std::size_t runs, const std::string& reason) {
    entries.push_back({count_of(runs, "earlier run"), CoverageStatus::absent, reason});
  };
  constexpr std::string_view advice =
      "history shows what happened then, and --all-runs judges all runs together.";
  for (std::size_t i = 1; i < recent.nights.size(); ++i)
    add_earlier_night(recent.nights[i], entries);
  if (!recent.overtaken.empty()) {
    add(recent.overtaken.size(),
        fmt::format("Not used, since later runs tested the same hosts. The last is {}. {}",
                    run_with_date(recent.overtaken.back()), advice));
  }
  if (!recent.episodes.empty()) {
    add(recent.episodes.size(),
        fmt::format("Not used: the fault in {} is gone from the files after it. {}",
                    recent.episodes.back().name, advice));
  }
  if (recent.before_since > 0) add(recent.before_since, "Left out by --since.");
  for (Coverage entry : recent.overtaken_unread) {
    entry.status = CoverageStatus::absent;
    entry.reason += " Later runs have overtaken it.";
    entries.push_back(std::move(entry));
  }
  return entries;
}

Diagnosis describe(const RecentRuns& recent, RateUnit unit) {
  Diagnosis diagnosis = describe(recent.assessment, unit);
  for (std::size_t i = 0; i < recent.night_of_fault.size(); ++i) {
    if (recent.night_of_fault[i] == 0) continue;
    diagnosis.findings.at(i).evidence +=
        fmt::format(" This is from {}, and no later run shows that it is gone.",
                    runs_of_night(recent.nights.at(recent.night_of_fault[i])));
  }
  if (const std::string latest = describe_latest_night(recent); !latest.empty())
    diagnosis.basis += (diagnosis.basis.empty() ? "" : " ") + latest;
  std::ranges::move(describe_earlier_runs(recent), std::back_inserter(diagnosis.coverage));
  return diagnosis;
}

}  // namespace commgauge
