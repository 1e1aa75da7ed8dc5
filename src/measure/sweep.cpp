#include "measure/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "commgauge/text.hpp"
#include "measure/sampling.hpp"

namespace commgauge {
namespace {

// Drift shows as spread within each size only if every size is visited at several times.
constexpr int least_passes = 3;

// Below this a step's time says more about latency than about bandwidth.
constexpr Bytes smallest_telling_volume = 32 * kibibyte;

class SweepRun {
 public:
  SweepRun(Job& job, const Crew& crew, const Sweep& sweep, double budget_s)
      : job_(job),
        crew_(crew),
        sweep_(sweep),
        engine_(crew.fabric().engine_for(task_at(sweep.sizes.back()))),
        site_{job, *engine_, crew.team(), crew.members()},
        deadline_s_(site_.elapsed_s() + budget_s) {}

  void run() {
    first_pass();
    // Alternating the direction makes a steady drift fall on every size alike.
    for (bool downwards = true; later_pass(downwards);) downwards = !downwards;
    std::vector<Record> records;
    for (const Row& row : rows_) {
      const int slowest = crew_.groups().size() > 1 ? row.trial.slowest_rank() : -1;
      records.push_back(record(row, row.stopped.value_or(StopReason::budget), slowest));
    }
    job_.recorder.commit(std::move(records));
  }

 private:
  struct Row {
    Trial trial;
    std::optional<StopReason> stopped;
  };

  [[nodiscard]] Task task_at(Bytes bytes) const {
    return assign(sweep_.task_at(bytes), crew_.groups(), job_.rank()).value();
  }
  [[nodiscard]] double left_s() const { return deadline_s_ - site_.elapsed_s(); }

  [[nodiscard]] Record record(const Row& row, StopReason stopped, int slowest) const {
    return placed(record_of(row.trial.outcome(stopped), job_.roster), crew_.groups(), job_.roster,
                  slowest);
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
      Trial trial(site_, smaller, sweep_.effort, guess_step_s(smaller));
      trial.probe();
      trial.probe();
      learn_from(trial);
    }
    return extrapolate(task);
  }

  void announce(const Task& task) {
    Task real = task;
    real.path = engine_->path();
    job_.recorder.progress(describe(real));
    job_.recorder.attempt({{placed(record_of(real), crew_.groups(), job_.roster), {}}});
  }

  // Room for a verified step, a warm-up and one burst, and for filling their buffers.
  [[nodiscard]] bool can_afford(const Task& task, double step_s) const {
    const double fill_s = task.path == Path{} ? static_cast<double>(volume_of(task)) / 1e8 : 0;
    return 9 * step_s + fill_s < left_s();
  }

  void first_pass() {
    for (const Bytes bytes : sweep_.sizes) {
      const Task task = task_at(bytes);
      announce(task);
      const double guess_s = guess_step_s(task);
      if (sweep_.may_drop_sizes && !rows_.empty() && !can_afford(task, guess_s)) return;
      const auto waiting = static_cast<double>(sweep_.sizes.size() - rows_.size());
      const double visit_s = left_s() / waiting / least_passes;
      Row& row = rows_.emplace_back(Row{Trial(site_, task, sweep_.effort, guess_s), std::nullopt});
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
      if (shortest_visit_s(row.trial) > left) continue;
      announce(row.trial.task());
      visit(row, share_s / std::max(least_passes - row.trial.passes(), 1));
      visited = true;
    }
    return visited;
  }

  void visit(Row& row, double visit_s) {
    if (!row.trial.is_corrupt()) row.trial.sample(plan_visit(row.trial, sweep_.effort, visit_s));
    row.stopped = reason_to_stop(row.trial, sweep_.effort, least_passes);
    if (job_.rank() != 0) return;
    so_far_.resize(rows_.size());
    so_far_[static_cast<std::size_t>(&row - rows_.data())] =
        record(row, row.stopped.value_or(StopReason::unfinished), -1);
    job_.recorder.revise(so_far_);
  }

  Job& job_;
  const Crew& crew_;
  const Sweep& sweep_;
  std::unique_ptr<Engine> engine_;
  Site site_;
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

void run_sweep(Job& job, const Crew& crew, const Sweep& sweep, double budget_s) {
  if (crew.includes_me()) SweepRun(job, crew, sweep, budget_s).run();
  job.lockstep.drain();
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
  }
  if (family_of(record.op) == Family::pairs) {
    std::vector<int> everyone;
    for (const auto& pair : groups) everyone.insert(everyone.end(), pair.begin(), pair.end());
    record.ranks = static_cast<int>(everyone.size());
    record.nodes = roster.count_hosts(everyone);
  } else if (groups.size() > 1 && group.size() > 1) {
    record.stride = std::abs(group[1] - group[0]);
  }
  if (groups.size() > 1) record.concurrent = static_cast<int>(groups.size());
  if (found != groups.end()) {
    std::vector<std::string> hosts;
    for (const int rank : group) {
      if (std::ranges::count(hosts, roster.host(rank)) == 0) hosts.push_back(roster.host(rank));
    }
    std::vector<int> ranks = group;
    std::ranges::sort(ranks);
    record.slowest = fmt::format("rank{} {} on {}", ranks.size() == 1 ? "" : "s",
                                 format_ranges(ranks), list_some(hosts));
  }
  return record;
}

}  // namespace commgauge
