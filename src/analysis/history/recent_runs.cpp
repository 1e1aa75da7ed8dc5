#include "analysis/history/recent_runs.hpp"

#include <unordered_map>

#include "analysis/history/digest.hpp"
#include "commgauge/text.hpp"

namespace commgauge {
namespace {

// Runs that lie closer are repeats of one occasion, and a fault in any of them counts.
constexpr double another_night_s = 12 * 3600;
constexpr std::size_t nights_to_overtake = 2;
// Without times, files may be repeats of one hour as well as nights.
constexpr std::size_t files_to_overtake = 5;

// By position in `runs`: whether each of its subjects has been measured often enough since.
std::vector<bool> find_overtaken(const Results& results, const std::vector<RunPart>& runs,
                                 bool by_time) {
  std::vector<std::size_t> run_of_launch(results.provenance.size());
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (const int launch : runs[run].launches)
      run_of_launch[static_cast<std::size_t>(launch)] = run;
  }
  // A host on one path if there are times. Else a pair, since a sweep has a file for each.
  using Subject = std::tuple<const char*, const char*, MemoryKind>;
  std::vector<std::map<Subject, bool>> subjects(runs.size());  // and whether it was measured
  std::unordered_map<Label, Label> hosts;
  const auto host = [&](Label endpoint) {
    auto [entry, is_new] = hosts.try_emplace(endpoint);
    if (is_new) entry->second = host_of(endpoint.view());
    return entry->second.view().data();
  };
  for (const Record& record : results.records) {
    if (!is_link(record) || std::cmp_greater_equal(record.run, run_of_launch.size())) continue;
    auto& own = subjects[run_of_launch[static_cast<std::size_t>(record.run)]];
    const bool is_measured = record.status != Status::skipped;
    if (!by_time)
      own[{record.src.view().data(), record.dst.view().data(), record.memory}] |= is_measured;
    if (!by_time) continue;
    for (const Label end : {record.src, record.dst})
      own[{host(end), nullptr, record.memory}] |= is_measured;
  }
  std::vector<bool> overtaken(runs.size());
  std::map<Subject, std::vector<double>> later;  // the latest first
  for (std::size_t run = runs.size(); run-- > 0;) {
    const double time_s = runs[run].stamp.time_s.value_or(0);
    const auto is_overtaken = [&](const auto& subject) {
      const std::vector<double>& times = later[subject.first];
      return by_time ? times.size() >= nights_to_overtake &&
                           times[nights_to_overtake - 1] - time_s > another_night_s
                     : times.size() >= files_to_overtake;
    };
    bool is_whole = true;
    for (const int launch : runs[run].launches) {
      const Provenance& provenance = run_of(results, launch);
      is_whole = is_whole && provenance.state == RunState::complete;
      // A run that hung at once has hosts, and no links.
      for (const std::string& name : by_time&& subjects[run].empty() && !is_whole
                                         ? provenance.hosts
                                         : std::vector<std::string>())
        subjects[run].try_emplace({host(name), nullptr, MemoryKind::host}, false);
    }
    overtaken[run] = !subjects[run].empty() && std::ranges::all_of(subjects[run], is_overtaken);
    for (const auto& [subject, is_measured] : subjects[run]) {
      if (is_measured && is_whole && later[subject].size() < files_to_overtake)
        later[subject].push_back(time_s);
    }
  }
  return overtaken;
}

// Of the overtaken runs, those that failed for no host which failed again after a good run.
std::vector<bool> find_single_spells(const Results& results, const std::vector<RunPart>& runs,
                                     const std::vector<bool>& overtaken,
                                     const DiagnoseOptions& options) {
  std::vector<std::optional<std::vector<std::string>>> blamed;
  std::map<std::string, std::vector<std::size_t>> runs_of_host;
  for (const Results& run : split_into(results, runs)) {
    const Diagnosis diagnosis = diagnose(run, options);
    for (const std::string& host : diagnosis.excluded_hosts)
      runs_of_host[host].push_back(blamed.size());
    blamed.push_back(diagnosis.verdict == Verdict::fail ? std::optional(diagnosis.excluded_hosts)
                                                        : std::nullopt);
  }
  const auto had_one_spell = [&](const std::string& host) {
    const std::vector<std::size_t>& bad = runs_of_host[host];
    return bad.back() - bad.front() + 1 == bad.size() && overtaken[bad.back()];
  };
  std::vector<bool> gone(runs.size());
  for (std::size_t run = 0; run < runs.size(); ++run)
    gone[run] = overtaken[run] && blamed[run] && std::ranges::all_of(*blamed[run], had_one_spell);
  return gone;
}

}  // namespace

Results recent_runs(Results results, const DiagnoseOptions& options) {
  const std::vector<RunPart> unordered = runs_in(results);
  if (unordered.size() <= nights_to_overtake) return results;
  std::vector<RunStamp> stamps;
  for (const RunPart& run : unordered) stamps.push_back(run.stamp);
  std::vector<RunPart> runs;
  for (const std::size_t index : order_of(stamps)) runs.push_back(unordered[index]);
  const bool by_time =
      std::ranges::all_of(stamps, [](const RunStamp& stamp) { return stamp.time_s.has_value(); });
  std::vector<bool> gone = find_overtaken(results, runs, by_time);
  if (!by_time && std::ranges::count(gone, true) > 0)
    gone = find_single_spells(results, runs, gone, options);

  RunPart kept;
  std::vector<std::string> names;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    if (gone[run]) names.push_back(runs[run].stamp.name);
    if (!gone[run]) std::ranges::copy(runs[run].launches, std::back_inserter(kept.launches));
  }
  if (names.empty()) return results;
  Results recent = std::move(split_into(results, {&kept, 1})[0]);
  recent.unread = std::move(results.unread);
  recent.unread.push_back(
      {count_of(names.size(), "earlier run"), CoverageStatus::absent,
       fmt::format("Later runs have measured the same hosts since {}{}. history shows what "
                   "happened then, and --all-runs counts it.",
                   names.back(), by_time ? "" : ", which had a fault")});
  return recent;
}

}  // namespace commgauge
