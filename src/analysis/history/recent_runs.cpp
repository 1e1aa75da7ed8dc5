#include "analysis/history/recent_runs.hpp"

#include <unordered_set>

#include "analysis/diagnose/assess.hpp"
#include "analysis/history/night_merger.hpp"
#include "analysis/history/nights.hpp"
#include "analysis/history/undated_runs.hpp"
#include "commgauge/error.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// The median of repeats hides a host that has only just become slow.
void add_faults_of_last_repeat(const Results& night, const DiagnoseOptions& options,
                               Assessment& assessment) {
  const std::optional<Results> last = last_repeat_of(night);
  if (!last) return;
  Decisions& decisions = assessment.decisions;
  for (Fault& fault : assess(*last, options).faults) {
    if (fault.action != Action::drain || fault.pairs.empty()) continue;
    const std::string host = fault.hosts[0];
    if (std::erase(decisions.cleared, host) + std::erase(decisions.uncleared, host) == 0) continue;
    decisions.excluded.insert(std::ranges::upper_bound(decisions.excluded, host, natural_less),
                              host);
    decisions.verdict = Verdict::fail;
    assessment.faults.push_back(std::move(fault));
  }
}

void move_entries(std::vector<Coverage>& from, std::vector<Coverage>& to, auto is_chosen) {
  const auto chosen = std::ranges::stable_partition(from, std::not_fn(is_chosen));
  std::ranges::move(chosen, std::back_inserter(to));
  from.erase(chosen.begin(), chosen.end());
}

class NightWalk {
 public:
  NightWalk(RunShelf shelf, const DiagnoseOptions& options)
      : shelf_(std::move(shelf)), options_(options) {}

  RecentRuns run(const RunChoice& choice) {
    choose(choice.since_s);
    if (choice.pools_all) return pool_all();
    const std::vector<std::vector<std::size_t>> days = days_of(outlines_);
    for (const std::vector<std::size_t>& day : days) {
      if (&day == days.data() || may_know_more(day)) {
        read(day, days.size() == 1);
      } else {
        for (const std::size_t index : day) recent_.overtaken.push_back(outlines_[index].stamp);
      }
    }
    count_damaged_files();
    recent_.assessment = merger_.finish(recent_.nights, recent_.night_of_fault);
    std::ranges::move(other_launches_, std::back_inserter(recent_.results.provenance));
    std::ranges::sort(recent_.overtaken, {}, &RunStamp::time_s);
    return std::move(recent_);
  }

 private:
  void choose(std::optional<double> since_s) {
    for (std::size_t index = 0; index < shelf_.runs.size(); ++index) {
      RunOutline& outline = shelf_.runs[index];
      if (since_s && !outline.stamp.time_s)
        throw InputError(fmt::format(
            "--since needs the time of each run, and {} has none; leave out that file or --since",
            outline.stamp.name));
      if (outline.stamp.time_s < since_s) {
        ++recent_.before_since;
        continue;
      }
      outlines_.push_back(std::move(outline));
      places_.push_back(index);
    }
    std::erase_if(shelf_.unread, [&](const Coverage& entry) {
      const auto time_s = seconds_of(entry.started);
      return time_s && time_s < since_s;
    });
  }

  RecentRuns pool_all() {
    recent_.results = shelf_.take(places_);
    std::ranges::move(shelf_.unread, std::back_inserter(recent_.results.unread));
    recent_.assessment = assess(recent_.results, options_);
    recent_.nights = {used_night(recent_.results)};
    recent_.night_of_fault.resize(recent_.assessment.faults.size());
    return std::move(recent_);
  }

  // If all hosts have slowed down since, a host that was slow then no longer stands out.
  [[nodiscard]] bool was_faster(const RunOutline& run) const {
    constexpr double least_fall =
        0.08;  // a smaller one is usual between nights, and hides no fault
    return !std::ranges::equal(run.link_GBps, fastest_read_, [](double own, double later) {
      return own * (1 - least_fall) <= later;
    });
  }

  [[nodiscard]] bool may_know_more(std::span<const std::size_t> day) const {
    std::unordered_set<Label> hosts;
    for (const std::size_t index : day) {
      for (const TestedPart& part : outlines_[index].parts) hosts.insert(part.host);
    }
    return std::ranges::any_of(day, [&](std::size_t index) {
      return was_faster(outlines_[index]) ||
             std::ranges::any_of(outlines_[index].parts, [&](const TestedPart& part) {
               return merger_.later().lacks(part, hosts.size());
             });
    });
  }

  void read(std::span<const std::size_t> day, bool is_only_day) {
    std::vector<std::size_t> places;
    for (const std::size_t index : day) {
      places.push_back(places_[index]);
      std::ranges::transform(outlines_[index].link_GBps, fastest_read_, fastest_read_.begin(),
                             std::ranges::max);
    }
    Results results = shelf_.take(places);
    // Damage in the middle of a file shows only now.
    move_entries(results.unread, shelf_.unread, [&](const Coverage& entry) {
      return seconds_of(entry.started) &&
             std::ranges::count(results.provenance, entry.started, &Provenance::started) == 0;
    });
    if (recent_.nights.empty()) {
      recent_.episodes = drop_past_episodes(results, options_);
      move_entries(shelf_.unread, results.unread,
                   [](const Coverage& entry) { return !seconds_of(entry.started); });
    }
    std::vector<Results> nights = nights_of(std::move(results));
    std::vector<JudgedNight> judged;
    for (Results& night : nights) {
      JudgedNight& own = judged.emplace_back();
      if (!is_only_day || nights.size() > 1) own.parts = parts_tested_in(night);
      judge(std::move(night), own);
    }
    for (const std::size_t index : day)
      merger_.later().add_outlined(outlines_[index].parts, judged);
  }

  void judge(Results results, JudgedNight& night) {
    UsedNight used = used_night(results);
    night.assessment = assess(results, options_);
    add_faults_of_last_repeat(results, options_, night.assessment);
    night.hosts = night.assessment.decisions.all_hosts().size();
    if (!merger_.add(night, used)) {
      std::ranges::copy(used.runs, std::back_inserter(recent_.overtaken));
      return;
    }
    if (merger_.widest() == recent_.nights.size()) std::swap(results, recent_.results);
    std::ranges::move(results.provenance, std::back_inserter(other_launches_));
    recent_.nights.push_back(std::move(used));
  }

  static UsedNight used_night(const Results& results) {
    UsedNight used;
    for (RunPart& run : runs_in_order(results)) used.runs.push_back(std::move(run.stamp));
    return used;
  }

  // A damaged file has no hosts to go by. It counts unless it is from before the widest night.
  void count_damaged_files() {
    std::optional<double> start_s;
    for (const RunStamp& run : recent_.nights.at(merger_.widest()).runs) {
      if (!start_s) start_s = run.time_s;
    }
    for (Coverage& entry : shelf_.unread) {
      if (start_s > seconds_of(entry.started).value_or(0) + longest_night_s) {
        recent_.overtaken_unread.push_back(std::move(entry));
      } else {
        merger_.add_unread(entry);
      }
    }
  }

  RunShelf shelf_;
  const DiagnoseOptions& options_;
  std::vector<RunOutline> outlines_;  // of the chosen runs
  std::vector<std::size_t> places_;   // of those on the shelf
  PathRates fastest_read_{};
  NightMerger merger_;
  RecentRuns recent_;
  std::vector<Provenance> other_launches_;
};

}  // namespace

RecentRuns recent_runs(RunShelf shelf, const DiagnoseOptions& options, const RunChoice& choice) {
  return NightWalk(std::move(shelf), options).run(choice);
}

}  // namespace commgauge
