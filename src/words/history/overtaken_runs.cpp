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

// Each reason names its subject, so that it can stand alone.
void add_earlier_night(const UsedNight& night, std::vector<Coverage>& entries) {
  const std::string runs = runs_of_night(night);
  const auto add = [&](const Names& hosts, std::string_view reason) {
    if (hosts.empty()) return;
    entries.push_back({list_some(hosts), CoverageStatus::absent,
                       fmt::format(fmt::runtime(reason), list_some(hosts), runs)});
  };
  add(night.hosts, "No run has tested {} since {}, so those results still count.");
  add(night.unjudged,
      "The last test of {0}, in {1}, gave no verdict. Run commgauge check on {0} again.");
  add(night.retested_in_part,
      "Some results for {} come from {}, because later runs left out those tests.");
}

std::string describe_age_of(const Finding& finding, const UsedNight& night) {
  const bool is_hidden =
      std::ranges::find_first_of(finding.hosts, night.no_faster) != finding.hosts.end();
  return fmt::format(" This finding comes from {}. {}", runs_of_night(night),
                     is_hidden ? "Later runs do not show a repair: they passed only because every "
                                 "host in them was about as slow."
                               : "No later run shows a repair.");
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
    return fmt::format("Used {} together, because they have no dates.", runs_of_night(night));
  return fmt::format("Used {} together.", runs_of_night(night));
}

std::vector<Coverage> describe_earlier_nights(const RecentRuns& recent) {
  std::vector<Coverage> entries;
  for (std::size_t i = 1; i < recent.nights.size(); ++i)
    add_earlier_night(recent.nights[i], entries);
  return entries;
}

std::vector<Coverage> describe_unused_runs(const RecentRuns& recent) {
  std::vector<Coverage> entries;
  const auto add = [&](std::size_t count, const std::string& why) {
    const std::string runs = count_of(count, "earlier run");
    entries.push_back(
        {runs, CoverageStatus::absent,
         fmt::format("{} {} not used, because {}", runs, count == 1 ? "was" : "were", why)});
  };
  constexpr std::string_view advice =
      "Run commgauge history to see what changed over time, or add --all-runs to judge all runs "
      "together.";
  if (!recent.overtaken.empty())
    add(recent.overtaken.size(), fmt::format("later runs tested the same hosts. {}", advice));
  if (!recent.episodes.empty()) {
    add(recent.episodes.size(),
        fmt::format("the fault in {} does not appear in the later files. {}",
                    recent.episodes.back().name, advice));
  }
  if (recent.before_since > 0) add(recent.before_since, "of the time given to --since.");
  for (Coverage entry : recent.overtaken_unread) {
    entry.status = CoverageStatus::absent;
    entry.reason += " Later runs were used instead.";
    entries.push_back(std::move(entry));
  }
  return entries;
}

Diagnosis describe(const RecentRuns& recent, RateUnit unit) {
  Diagnosis diagnosis = describe(recent.assessment, unit);
  for (std::size_t i = 0; i < recent.night_of_fault.size(); ++i) {
    if (recent.night_of_fault[i] == 0) continue;
    Finding& finding = diagnosis.findings.at(i);
    finding.evidence += describe_age_of(finding, recent.nights.at(recent.night_of_fault[i]));
  }
  if (const std::string latest = describe_latest_night(recent); !latest.empty())
    diagnosis.basis += (diagnosis.basis.empty() ? "" : " ") + latest;
  std::ranges::move(describe_earlier_nights(recent), std::back_inserter(diagnosis.coverage));
  std::ranges::move(describe_unused_runs(recent), std::back_inserter(diagnosis.coverage));
  return diagnosis;
}

}  // namespace commgauge
