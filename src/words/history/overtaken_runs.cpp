#include "words/history/overtaken_runs.hpp"

#include "results/text.hpp"

namespace commgauge {

Results with_overtaken_runs_noted(RecentRuns recent) {
  std::vector<Coverage>& unread = recent.results.unread;
  for (const std::size_t index : recent.overtaken_unread)
    unread[index].reason += " Later runs have overtaken it.";
  if (!recent.overtaken.empty()) {
    const RunStamp& last = recent.overtaken.back();
    unread.push_back(
        {count_of(recent.overtaken.size(), "earlier run"), CoverageStatus::absent,
         fmt::format("Later runs have measured the same hosts since {}{}. history shows what "
                     "happened then, and --all-runs counts it.",
                     last.name, last.time_s ? "" : ", which had a fault")});
  }
  return std::move(recent.results);
}

}  // namespace commgauge
