#include "analysis/history/recent_runs.hpp"

#include <unordered_map>
#include <utility>

#include "analysis/diagnose/assess.hpp"
#include "analysis/history/digest.hpp"

namespace commgauge {
namespace {

// Runs that lie closer are repeats of one occasion, and a fault in any of them counts.
constexpr double another_night_s = 12 * 3600;
constexpr std::size_t nights_to_overtake = 2;
// Without times, files may be repeats of one hour as well as nights.
constexpr std::size_t files_to_overtake = 5;

// A host on one path if there are times. Else a pair, since a sweep has a file for each. Labels are
// told by their addresses.
using Subject = std::tuple<const char*, const char*, MemoryKind>;
using Subjects = std::map<Subject, bool>;  // and whether each was measured

bool is_whole(const Results& results, const RunPart& run) {
  return std::ranges::all_of(run.launches, [&](int launch) {
    return run_of(results, launch).state == RunState::complete;
  });
}

std::vector<Subjects> subjects_of(const Results& results, const std::vector<RunPart>& runs,
                                  bool by_time) {
  std::vector<Subjects> subjects(runs.size());
  std::vector<Subjects*> of_launch(results.provenance.size());
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (const int launch : runs[run].launches)
      of_launch[static_cast<std::size_t>(launch)] = &subjects[run];
  }
  const auto host = [](Endpoint endpoint) { return endpoint.host().view().data(); };
  for (const Record& record : results.records) {
    if (!is_link(record) || std::cmp_greater_equal(record.run, of_launch.size())) continue;
    Subjects* const own = of_launch[static_cast<std::size_t>(record.run)];
    if (own == nullptr) continue;
    const bool is_measured = record.status != Status::skipped;
    if (by_time) {
      for (const Label end : {record.src, record.dst})
        (*own)[{host(end), nullptr, record.memory}] |= is_measured;
    } else {
      (*own)[{record.src.view().data(), record.dst.view().data(), record.memory}] |= is_measured;
    }
  }
  // A run that hung at once has hosts, and no links.
  for (std::size_t run = 0; by_time && run < runs.size(); ++run) {
    if (!subjects[run].empty() || is_whole(results, runs[run])) continue;
    for (const std::string& name : run_of(results, runs[run].launches[0]).hosts)
      subjects[run].try_emplace({host(name), nullptr, MemoryKind::host}, false);
  }
  return subjects;
}

// Of one run: which of its subjects have been measured often enough since.
struct Overtaking {
  bool is_any = false;
  std::set<std::string_view> left;  // hosts, or the sources of pairs

  [[nodiscard]] bool is_all() const { return is_any && left.empty(); }
};

std::vector<Overtaking> find_overtaken(const Results& results, const std::vector<RunPart>& runs,
                                       bool by_time) {
  const std::vector<Subjects> subjects = subjects_of(results, runs, by_time);
  std::vector<Overtaking> overtaken(runs.size());
  std::map<Subject, std::vector<double>> later;  // the latest first
  for (std::size_t run = runs.size(); run-- > 0;) {
    const double time_s = runs[run].stamp.time_s.value_or(0);
    const bool counts = is_whole(results, runs[run]);
    for (const auto& [subject, is_measured] : subjects[run]) {
      std::vector<double>& times = later[subject];
      if (by_time ? times.size() >= nights_to_overtake &&
                        times[nights_to_overtake - 1] - time_s > another_night_s
                  : times.size() >= files_to_overtake) {
        overtaken[run].is_any = true;
      } else {
        overtaken[run].left.insert(std::get<0>(subject));
      }
      if (is_measured && counts && times.size() < files_to_overtake) times.push_back(time_s);
    }
  }
  return overtaken;
}

// Those that were overtaken. A host that has left the cluster never is, so a run also goes if all
// that it found wrong was of other hosts.
std::vector<bool> find_old_nights(const Results& results, const std::vector<RunPart>& runs,
                                  const DiagnoseOptions& options) {
  const std::vector<Overtaking> overtaken = find_overtaken(results, runs, true);
  std::vector<bool> gone(runs.size());
  std::vector<RunPart> in_part;
  std::vector<std::size_t> places;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    gone[run] = overtaken[run].is_all();
    if (gone[run] || !overtaken[run].is_any) continue;
    in_part.push_back(runs[run]);
    places.push_back(run);
  }
  for (auto place = places.begin(); const Results& run : split_into(results, in_part)) {
    const auto is_left = [&](const std::string& host) {
      return overtaken[*place].left.contains(host);
    };
    const std::vector<Fault> faults = assess(run, options).faults;
    gone[*place] = !faults.empty() && std::ranges::none_of(faults, [&](const Fault& fault) {
      return fault.hosts.empty() || std::ranges::any_of(fault.hosts, is_left);
    });
    ++place;
  }
  return gone;
}

// Of the overtaken runs, those that failed for no host which failed again after a good run.
std::vector<bool> find_single_episodes(const Results& results, const std::vector<RunPart>& runs,
                                       const DiagnoseOptions& options) {
  const std::vector<Overtaking> overtaken = find_overtaken(results, runs, false);
  std::vector<bool> gone(runs.size());
  if (std::ranges::none_of(overtaken, &Overtaking::is_all)) return gone;
  std::vector<std::optional<std::vector<std::string>>> blamed;
  std::map<std::string, std::vector<std::size_t>> runs_of_host;
  for (const Results& run : split_into(results, runs)) {
    const Assessment assessment = assess(run, options);
    for (const std::string& host : assessment.decisions.excluded)
      runs_of_host[host].push_back(blamed.size());
    blamed.push_back(assessment.decisions.verdict == Verdict::fail
                         ? std::optional(assessment.decisions.excluded)
                         : std::nullopt);
  }
  const auto had_one_episode = [&](const std::string& host) {
    const std::vector<std::size_t>& bad = runs_of_host[host];
    return bad.back() - bad.front() + 1 == bad.size() && overtaken[bad.back()].is_all();
  };
  for (std::size_t run = 0; run < runs.size(); ++run)
    gone[run] = overtaken[run].is_all() && blamed[run] &&
                std::ranges::all_of(*blamed[run], had_one_episode);
  return gone;
}

// A damaged file has no hosts to go by. It is as old as a run that went, or older.
std::vector<std::size_t> forget_damaged(std::vector<Coverage>& unread, const RunStamp& last_gone) {
  std::vector<std::size_t> forgotten;
  for (std::size_t i = 0; i < unread.size(); ++i) {
    Coverage& entry = unread[i];
    const RunStamp stamp{entry.subject, seconds_of(entry.started)};
    if (entry.status != CoverageStatus::untested || !stamp.time_s || !is_before(stamp, last_gone))
      continue;
    entry.status = CoverageStatus::absent;
    forgotten.push_back(i);
  }
  return forgotten;
}

}  // namespace

RecentRuns recent_runs(Results results, const DiagnoseOptions& options) {
  const std::vector<RunPart> unordered = runs_in(results);
  if (unordered.size() <= nights_to_overtake) return {std::move(results)};
  std::vector<RunStamp> stamps;
  for (const RunPart& run : unordered) stamps.push_back(run.stamp);
  std::array<std::vector<RunPart>, 2> kinds;  // without times, and with
  for (const std::size_t index : order_of(stamps))
    kinds.at(stamps[index].time_s ? 1 : 0).push_back(unordered[index]);

  RunPart kept;
  std::vector<RunStamp> gone;
  for (const std::vector<RunPart>& runs : kinds) {
    if (runs.empty()) continue;
    const std::vector<bool> goes =
        (runs[0].stamp.time_s ? find_old_nights : find_single_episodes)(results, runs, options);
    for (std::size_t run = 0; run < runs.size(); ++run) {
      if (goes[run]) gone.push_back(runs[run].stamp);
      if (!goes[run]) std::ranges::copy(runs[run].launches, std::back_inserter(kept.launches));
    }
  }
  if (gone.empty()) return {std::move(results)};
  std::ranges::sort(kept.launches);
  RecentRuns recent{std::move(split_into(results, {&kept, 1})[0]), std::move(gone)};
  recent.results.unread = std::move(results.unread);
  if (const RunStamp& last = recent.overtaken.back(); last.time_s)
    recent.overtaken_unread = forget_damaged(recent.results.unread, last);
  return recent;
}

}  // namespace commgauge
