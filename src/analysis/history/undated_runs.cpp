#include "analysis/history/undated_runs.hpp"

#include <unordered_map>

#include "analysis/diagnose/assess.hpp"
#include "analysis/history/nights.hpp"
#include "results/hashing.hpp"

namespace commgauge {
namespace {

constexpr std::size_t files_to_overtake = 5;

// For each run, whether enough later ones that finished have measured each of its pairs.
std::vector<bool> find_overtaken(std::span<const Results> runs) {
  std::vector<bool> overtaken(runs.size());
  std::unordered_map<std::uint64_t, std::size_t> later;
  for (std::size_t run = runs.size(); run-- > 0;) {
    std::unordered_map<std::uint64_t, bool> pairs;  // and whether each was measured
    for (const Record& record : runs[run].records) {
      if (is_link(record)) {
        pairs[hash_of(record.src.index(), record.dst.index(), record.memory)] |=
            record.status != Status::skipped;
      }
    }
    const bool counts = is_complete(runs[run]);
    overtaken[run] = !pairs.empty();
    for (const auto& [pair, is_measured] : pairs) {
      if (later[pair] < files_to_overtake) overtaken[run] = false;
      if (is_measured && counts) ++later[pair];
    }
  }
  return overtaken;
}

// Of the overtaken runs, those that failed for no host which failed again after a good run.
std::vector<bool> find_single_episodes(std::span<const Results> runs,
                                       const DiagnoseOptions& options) {
  const std::vector<bool> overtaken = find_overtaken(runs);
  std::vector<bool> gone(runs.size());
  if (overtaken == gone) return gone;
  std::vector<Decisions> decisions;
  std::map<std::string, std::vector<std::size_t>> runs_of_host;
  for (const Results& run : runs) {
    decisions.push_back(assess(run, options).decisions);
    for (const std::string& host : decisions.back().excluded)
      runs_of_host[host].push_back(decisions.size() - 1);
  }
  const auto had_one_episode = [&](const std::string& host) {
    const std::vector<std::size_t>& bad = runs_of_host[host];
    return bad.back() - bad.front() + 1 == bad.size() && overtaken[bad.back()];
  };
  for (std::size_t run = 0; run < runs.size(); ++run)
    gone[run] = overtaken[run] && decisions[run].verdict == Verdict::fail &&
                std::ranges::all_of(decisions[run].excluded, had_one_episode);
  return gone;
}

}  // namespace

std::vector<RunStamp> drop_past_episodes(Results& results, const DiagnoseOptions& options) {
  const std::vector<RunPart> runs = runs_in_order(results);
  const auto undated = static_cast<std::size_t>(
      std::ranges::count_if(runs, [](const RunPart& run) { return !run.stamp.time_s; }));
  if (undated <= files_to_overtake) return {};
  const std::vector<bool> goes =
      find_single_episodes(split_into(results, std::span(runs).first(undated)), options);
  RunPart kept;
  std::vector<RunStamp> gone;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    if (run < undated && goes[run]) {
      gone.push_back(runs[run].stamp);
    } else {
      std::ranges::copy(runs[run].launches, std::back_inserter(kept.launches));
    }
  }
  if (gone.empty()) return {};
  std::ranges::sort(kept.launches);
  Results rest = std::move(split_into(results, {&kept, 1})[0]);
  rest.unread = std::move(results.unread);
  results = std::move(rest);
  return gone;
}

}  // namespace commgauge
