#include "measure/runs/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "measure/engine/sampling.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// Drift shows as spread within each size only if every size is visited at several times.
constexpr int least_passes = 3;

// Below this a step's time says more about latency than about bandwidth.
constexpr Bytes smallest_telling_volume = 32 * kibibyte;

// Twice what the diagnosis asks of a size that shows bandwidth, against the fastest size.
constexpr double growth_that_shows_bandwidth = 6;

// What a sweep found at one size.
struct SizeResult {
  Outcome outcome;
  int slowest_rank = -1;
};

Record record_of_size(const SizeResult& result, const Sweep& sweep, const Groups& groups,
                      const Roster& roster) {
  Record own = record_of(result.outcome, roster);
  if (sweep.is_recheck) own.purpose = Purpose::recheck;
  if (!sweep.test.empty()) own.method.edit()->test = sweep.test;
  return placed(own, groups, roster, result.slowest_rank);
}

class SweepRun {
 public:
  SweepRun(RankContext& context, const ConnectedGroups& connected, const Sweep& sweep,
           double budget_s)
      : context_(context),
        connected_(connected),
        sweep_(sweep),
        engine_(connected.engines().engine_for(task_at(sweep.sizes.back()))),
        where_{context, *engine_, connected.sync(), connected.members()},
        overlap_budget_s_(sweep.overlaps ? 0.6 * budget_s : 0),
        deadline_s_(where_.elapsed_s() + (sweep.overlaps ? 0.4 : 1) * budget_s) {}

  std::vector<SizeResult> run() {
    first_pass();
    // Alternating the direction makes a steady drift fall on every size alike.
    for (bool downwards = true; later_pass(downwards);) downwards = !downwards;
    std::vector<SizeResult> results;
    std::vector<Record> records;
    for (const Row& row : rows_) {
      const int slowest = connected_.groups().size() > 1 ? row.trial.slowest_rank() : -1;
      results.push_back({row.trial.outcome(row.stopped.value_or(StopReason::budget)), slowest});
      records.push_back(record(results.back()));
    }
    deadline_s_ += overlap_budget_s_;
    for (std::size_t i = 0; sweep_.overlaps && i < rows_.size(); ++i) {
      context_.recorder.revise(records);
      context_.recorder.advance(
          (1 + 2 * static_cast<double>(i) / static_cast<double>(rows_.size())) / 3);
      add_overlap(records[i], rows_[i].trial, left_s() / static_cast<double>(rows_.size() - i));
    }
    context_.recorder.commit(std::move(records));
    return results;
  }

 private:
  struct Row {
    Trial trial;
    std::optional<StopReason> stopped;
  };

  [[nodiscard]] Task task_at(Bytes bytes) const {
    return assign(sweep_.task_at(bytes), connected_.groups(), context_.rank()).value();
  }
  [[nodiscard]] double left_s() const { return deadline_s_ - where_.elapsed_s(); }

  [[nodiscard]] Record record(const SizeResult& result) const {
    return record_of_size(result, sweep_, connected_.groups(), context_.roster);
  }

  [[nodiscard]] double extrapolate(const Task& task) const {
    const Bytes known = std::max(known_volume_, smallest_telling_volume);
    return known_step_s_ *
           std::max(static_cast<double>(volume_of(task)) / static_cast<double>(known), 1.0);
  }

  void learn_from(const Trial& trial) {
    known_volume_ = volume_of(trial.task());
    known_step_s_ = trial.step_s();
  }

  // Nobody can tell a hang from a slow step of unknown length, so a size far above the last one is
  // approached through smaller ones.
  double guess_step_s(const Task& task) {
    const Bytes unit = size_of(task.type) * static_cast<Bytes>(task.ranks);
    Task smaller = task;
    smaller.bytes = task.bytes / 8 / unit * unit;
    if (volume_of(smaller) >= std::max(4 * known_volume_, smallest_telling_volume)) {
      Trial trial(where_, smaller, sweep_.effort, guess_step_s(smaller));
      trial.probe();
      trial.probe();
      learn_from(trial);
    }
    return extrapolate(task);
  }

  void announce(const Task& task) {
    Task real = task;
    real.path = engine_->path();
    context_.recorder.progress(describe(real));
    context_.recorder.attempt(
        {{placed(record_of(real), connected_.groups(), context_.roster), {}}});
  }

  // Room for a verified step, a warm-up and one burst, and to fill and check the buffers twice.
  [[nodiscard]] bool can_afford(const Task& task, double step_s) const {
    const double fill_s = 4 * fill_seconds(volume_of(task), task.path.memory);
    return 9 * step_s + fill_s < left_s();
  }

  static double least_visit_s(double step_s) { return std::clamp(3.5 * step_s, 0.01, 0.2); }

  [[nodiscard]] bool may_stop() const {
    if (!sweep_.may_drop_sizes || rows_.empty()) return false;
    if (!sweep_.must_show_bandwidth || rows_.back().trial.is_corrupt()) return true;
    const auto time_of = [](const Row& row) {
      return row.trial.is_corrupt() ? 0 : median(row.trial.progress().samples_us);
    };
    return time_of(rows_.back()) >=
           growth_that_shows_bandwidth * time_of(*std::ranges::min_element(rows_, {}, time_of));
  }

  void first_pass() {
    for (const Bytes bytes : sweep_.sizes) {
      const Task task = task_at(bytes);
      announce(task);
      const double guess_s = guess_step_s(task);
      if (may_stop() && !can_afford(task, guess_s)) return;
      const auto waiting = static_cast<double>(sweep_.sizes.size() - rows_.size());
      // One batch could be a late one, and then would pass for the time of its size.
      const double visit_s = std::max(left_s() / waiting / least_passes,
                                      sweep_.must_show_bandwidth ? least_visit_s(guess_s) : 0);
      Row& row = rows_.emplace_back(Row{Trial(where_, task, sweep_.effort, guess_s), std::nullopt});
      row.trial.verify(sweep_.effort.checks);
      if (!row.trial.is_corrupt()) row.trial.warm_up(batch_seconds(visit_s));
      visit(row, visit_s);
      learn_from(row.trial);
    }
  }

  bool later_pass(bool downwards) {
    bool visited = false;
    auto waiting = static_cast<double>(
        std::ranges::count_if(rows_, [](const Row& row) { return !row.stopped; }));
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      Row& row = rows_[downwards ? rows_.size() - 1 - i : i];
      if (row.stopped) continue;
      const double left = left_s();
      const double share_s = left / waiting--;
      if (row.trial.progress().shortest_visit_s() > left) continue;
      announce(row.trial.task());
      visit(row, share_s / std::max(least_passes - row.trial.progress().passes, 1));
      visited = true;
    }
    return visited;
  }

  void visit(Row& row, double visit_s) {
    if (!row.trial.is_corrupt())
      row.trial.sample(plan_visit(row.trial.progress(), sweep_.effort, visit_s));
    row.stopped = reason_to_stop(row.trial.progress(), sweep_.effort, least_passes);
    if (context_.rank() != 0) return;
    so_far_.resize(rows_.size());
    so_far_[static_cast<std::size_t>(&row - rows_.data())] =
        record({row.trial.outcome(row.stopped.value_or(StopReason::unfinished))});
    context_.recorder.revise(so_far_);
    // The largest size takes most of the time, so the share is unknown until it has run.
    if (const auto steps = sweep_.effort.iterations; steps && rows_.size() == sweep_.sizes.size())
      context_.recorder.advance(share_of(*steps));
  }

  // Of the time that so many steps of every size take.
  [[nodiscard]] double share_of(std::uint64_t steps) const {
    double done_s = 0;
    double round_s = 0;
    for (const Row& row : rows_) {
      done_s += static_cast<double>(row.trial.progress().iterations) * row.trial.step_s();
      round_s += row.trial.step_s();
    }
    // Beside as much computation, a step takes up to twice as long again.
    const double all_s = static_cast<double>(steps) * round_s * (sweep_.overlaps ? 3 : 1);
    return all_s > 0 ? done_s / all_s : 0;
  }

  // OSU's definition: what the two together take beyond the computation is not hidden.
  void add_overlap(Record& record, const Trial& alone, double budget_s) {
    if (!record.time_us) return;
    Task task = alone.task();
    task.compute_s = *record.time_us / 1e6;
    announce(task);
    Trial trial(where_, task, sweep_.effort, 2 * alone.step_s());
    trial.verify(sweep_.effort.checks);
    const Record both = record_of(trial.sample_until(budget_s), context_.roster);
    if (!both.time_us) {
      record = placed(both, connected_.groups(), context_.roster);
      return;
    }
    const double compute_us = where_.sync.max(engine_->computation_s()) * 1e6;
    const double hidden = std::clamp(1 - (*both.time_us - compute_us) / *record.time_us, 0.0, 1.0);
    record.details.edit()->overlap = static_cast<float>(std::round(hidden * 1e4) / 1e4);
    record.details.edit()->compute_us = static_cast<float>(rounded_time(compute_us));
    record.details.edit()->overall_us = static_cast<float>(*both.time_us);
    if (both.method->noisy == true) record.method.edit()->noisy = true;
  }

  RankContext& context_;
  const ConnectedGroups& connected_;
  const Sweep& sweep_;
  std::unique_ptr<Engine> engine_;
  TrialContext where_;
  double overlap_budget_s_;
  double deadline_s_;
  std::vector<Row> rows_;
  std::vector<Record> so_far_;
  Bytes known_volume_ = 0;
  double known_step_s_ = 0;
};

}  // namespace

Task Sweep::task_at(Bytes bytes) const {
  Task sized = task;
  sized.bytes = bytes;
  const Bytes fitting = has(task.op, trait::windowed) ? window_bytes / bytes : 1;
  sized.window = static_cast<int>(std::clamp<Bytes>(fitting, 1, static_cast<Bytes>(task.window)));
  return sized;
}

double Sweep::relative_work() const {
  double work = 0;
  for (const Bytes bytes : sizes) {
    const Bytes volume = has(task.op, trait::sizeless) ? 0 : volume_of(task_at(bytes));
    work += static_cast<double>(std::max(volume, smallest_telling_volume));
  }
  return work;
}

void run_sweep(RankContext& context, const ConnectedGroups& connected, const Sweep& sweep,
               double budget_s) {
  std::vector<SizeResult> results;
  if (connected.includes_me()) results = SweepRun(context, connected, sweep, budget_s).run();
  context.lockstep.drain();
  const Groups& groups = connected.groups();
  if (assign(sweep.task, groups, 0)) return;

  // Only rank 0 keeps records, and its host was left out.
  const int speaker = groups.front().front();
  const bool takes_part = context.rank() == 0 || context.rank() == speaker;
  const auto both = context.control.split(takes_part ? std::optional(0) : std::nullopt,
                                          context.rank() == speaker ? 0 : 1);
  if (both) both->broadcast(results);
  std::vector<Record> records;
  for (const SizeResult& result : results)
    records.push_back(record_of_size(result, sweep, groups, context.roster));
  context.recorder.commit(std::move(records));
}

Record placed(Record record, const Groups& groups, const Roster& roster, int slowest_rank) {
  const auto found = std::ranges::find_if(
      groups, [&](const auto& group) { return std::ranges::count(group, slowest_rank) > 0; });
  const std::vector<int>& group = found == groups.end() ? groups.front() : *found;
  record.ranks = static_cast<int>(group.size());
  record.nodes = roster.count_hosts(group);
  if (family_of(record.op) == Family::pair) {
    record.src = roster.endpoint(group[0], record.nodes == 1);
    record.dst = roster.endpoint(group[1], record.nodes == 1);
    if (record.op == Operation::get) std::swap(record.src, record.dst);
  }
  if (family_of(record.op) == Family::pairs) {
    std::vector<int> everyone;
    for (const auto& pair : groups) everyone.insert(everyone.end(), pair.begin(), pair.end());
    record.ranks = static_cast<int>(everyone.size());
    record.nodes = roster.count_hosts(everyone);
  } else if (groups.size() > 1 && group.size() > 1) {
    record.method.edit()->stride = std::abs(group[1] - group[0]);
  }
  if (groups.size() > 1) record.method.edit()->concurrent = static_cast<int>(groups.size());
  if (found != groups.end()) {
    std::vector<std::string> hosts;
    for (const int rank : group) {
      if (std::ranges::count(hosts, roster.host(rank)) == 0) hosts.push_back(roster.host(rank));
    }
    std::vector<int> ranks = group;
    std::ranges::sort(ranks);
    record.details.edit()->slowest = fmt::format("rank{} {} on {}", ranks.size() == 1 ? "" : "s",
                                                 format_ranges(ranks), list_some(hosts));
  }
  return record;
}

}  // namespace commgauge
