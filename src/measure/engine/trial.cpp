#include "measure/engine/trial.hpp"

#include <algorithm>
#include <numeric>

namespace commgauge {
namespace {

constexpr std::size_t most_singles_kept = 1'000'000;

// Beside a step this long, what a second warm-up would remove is too small to matter.
constexpr double long_step_s = 0.1;

// A first step that is this long, and several times what was expected, may have made connections.
constexpr double least_connecting_s = 0.02;

std::size_t most_steps_in_batch(Timing timing) {
  return timing == Timing::queued ? 100'000 : timing == Timing::single ? 2000 : 200;
}

}  // namespace

Record record_of(const Outcome& outcome, const Roster& roster) {
  Record record = record_of(outcome.task);
  if (!has(record.op, trait::sizeless)) record.method.edit()->verified = outcome.verified;
  if (outcome.corruption) {
    mark_corrupt(record, *outcome.corruption, roster);
    return record;
  }
  if (!outcome.time_us || outcome.time_us->median <= 0) {
    record.status = Status::failed;
    record.reason = "the clock did not advance; time more iterations with -n";
    return record;
  }
  set_times(record, *outcome.time_us);
  record.details.edit()->iterations = outcome.iterations;
  record.details.edit()->batches = outcome.batches;
  record.details.edit()->passes = outcome.passes;
  record.method.edit()->stopped = outcome.stopped;
  if (outcome.tail_us) {
    record.details.edit()->p50_us = static_cast<float>(rounded_time((*outcome.tail_us)[0]));
    record.details.edit()->p95_us = static_cast<float>(rounded_time((*outcome.tail_us)[1]));
    record.details.edit()->p99_us = static_cast<float>(rounded_time((*outcome.tail_us)[2]));
  }
  return record;
}

Trial::Trial(const TrialContext& where, const Task& task, const Effort& effort, double guess_s)
    : where_(where), task_(task), effort_(effort) {
  progress_.step_s = guess_s;
  progress_.most_steps = effort.soak ? 1 : most_steps_in_batch(task.timing);
  task_.path = where.engine.path();
}

Trial::Times Trial::run(const Burst& burst, bool checked) {
  checked = checked || effort_.soak;
  const bool connects = !std::exchange(has_run_, true) && task_.peer < 0;
  const double connecting_s = connects ? connecting_seconds(task_.path, where_.members.size()) : 0;
  const auto steps = static_cast<double>(std::reduce(burst.steps.begin(), burst.steps.end()));
  // To allocate, fill and verify. Even for a GPU, the host may have to pin that much.
  const double fill_s = 3 * fill_seconds(volume_of(task_), MemoryKind::host);
  const int peer = task_.peer < 0 ? -1 : where_.members.at(static_cast<std::size_t>(task_.peer));
  Lockstep& lockstep = where_.own.lockstep;
  lockstep.announce({describe(task_), peer},
                    (steps + 1) * std::max(progress_.step_s, wall_step_s_) + fill_s + connecting_s);

  where_.engine.load(task_);
  if (checked) fill_buffers(where_);
  where_.sync.barrier();
  const double start_s = lockstep.elapsed_s();
  std::vector<double> seconds = where_.engine.run(burst, where_.sync);
  Times times = agree_on_times(burst, std::move(seconds), lockstep.elapsed_s() - start_s);
  wall_step_s_ = (lockstep.elapsed_s() - start_s) / steps;
  if (checked && !corruption_) corruption_ = find_corruption(where_);
  verified_ |= checked;
  progress_.corrupt = corruption_.has_value();
  return times;
}

Trial::Times Trial::agree_on_times(const Burst& burst, std::vector<double> seconds, double wall_s) {
  // Only the initiator's clock spans whole round trips.
  if (task_.peer >= 0 && !task_.initiator) std::ranges::fill(seconds, 0);
  Times times{.own_s = std::reduce(seconds.begin(), seconds.end())};
  const bool singly = task_.timing == Timing::single;
  auto next = seconds.begin();
  for (const std::size_t steps : burst.steps) {
    const auto end = next + (singly ? static_cast<std::ptrdiff_t>(steps) : 1);
    times.batches_s.push_back(std::reduce(next, end) / static_cast<double>(steps));
    next = end;
  }
  times.own_batches_s = times.batches_s;
  where_.sync.max(times.batches_s);
  progress_.step_s = median(times.batches_s);
  if (singly) {
    times.steps_s = std::move(seconds);
    where_.sync.max(times.steps_s);
    // The barriers are not timed, but they do spend the budget.
    const std::size_t steps = times.steps_s.size() + (burst.lead_in ? 1 : 0);
    progress_.step_s = where_.sync.max(wall_s) / static_cast<double>(steps);
  }
  return times;
}

// Libraries connect on first use, and anew for each algorithm. A second step shows what that took.
void Trial::step(bool checked) {
  const double guess_s = progress_.step_s;
  const bool is_first = !has_run_;
  run({{1}}, checked);
  const double first_s = wall_step_s_;
  if (!is_first || is_corrupt() ||
      where_.sync.max(first_s) < std::max(4 * guess_s, least_connecting_s))
    return;
  run({{1}}, false);
  where_.own.lockstep.discount(std::max(first_s - wall_step_s_, 0.0));
}

void Trial::probe() { step(false); }

void Trial::verify(int steps) {
  for (int i = 0; i < steps && !is_corrupt(); ++i) step(true);
}

void Trial::warm_up(double batch_s) {
  if (effort_.warmups) {
    for (std::uint64_t left = *effort_.warmups; left > 0;) {
      const std::size_t steps = std::min<std::uint64_t>(left, progress_.steps_for(long_step_s));
      run({{steps}}, false);
      left -= steps;
    }
    if (effort_.iterations) return;
  } else if (effort_.checks == 0) {
    probe();
  }
  // The first step also connects and faults pages in, so a long one is no proof of a slow path.
  if (progress_.step_s > batch_s && progress_.step_s < 10 * long_step_s) probe();
  for (std::size_t steps = 1; steps * 2 <= progress_.steps_for(batch_s);) {
    steps = std::min(steps * 16, progress_.steps_for(batch_s));
    run({{steps}, true}, false);
  }
}

void Trial::sample(const std::vector<std::size_t>& steps) {
  const double start_s = now_s();
  // In place, each step works on the last one's output, so only a lone step has a known result.
  const bool checked = effort_.checks > 0;
  if (checked && task_.in_place && progress_.passes > 0) verify(1);
  if (is_corrupt()) return;
  const Times times = run({steps, progress_.step_s < longest_led_step_s && !effort_.soak},
                          checked && !task_.in_place);

  for (const double step_s : times.batches_s)
    progress_.samples_us.push_back(task_.reported_us(step_s));
  for (const double step_s : times.own_batches_s)
    own_samples_us_.push_back(task_.reported_us(step_s));
  for (const double step_s : times.steps_s) {
    if (singles_us_.size() < most_singles_kept) singles_us_.push_back(task_.reported_us(step_s));
  }
  const std::size_t count = std::reduce(steps.begin(), steps.end());
  own_total_s_ += times.own_s;
  progress_.iterations += count;
  ++progress_.passes;
  const double took_s = where_.sync.max(now_s() - start_s);
  progress_.overhead_s = std::max(took_s - progress_.step_s * static_cast<double>(count), 0.0);
}

Outcome Trial::sample_until(double budget_s, std::optional<double> enough_s) {
  const double start_s = where_.elapsed_s();
  if (is_corrupt()) return outcome(StopReason::unfinished);
  for (double left_s = budget_s;;) {
    sample(plan_visit(progress_, effort_, left_s));
    const double spent_s = where_.elapsed_s() - start_s;
    left_s = budget_s - spent_s;
    if (enough_s) left_s = std::min(left_s, std::max(*enough_s - spent_s, progress_.steadying_s()));
    if (const auto reason =
            reason_to_stop(progress_, effort_, least_passes_in_a_row(progress_), left_s))
      return outcome(*reason);
  }
}

int Trial::slowest_rank() const {
  const bool slowest = where_.sync.max(own_total_s_) == own_total_s_;
  return static_cast<int>(where_.sync.max(slowest ? where_.own.rank() : 0));
}

Outcome Trial::outcome(StopReason stopped) const {
  Outcome outcome{.task = task_,
                  .verified = verified_,
                  .corruption = corruption_,
                  .iterations = progress_.iterations,
                  .batches = static_cast<int>(progress_.samples_us.size()),
                  .passes = progress_.passes,
                  .stopped = stopped};
  if (!progress_.samples_us.empty()) outcome.time_us = summarize(progress_.samples_us);
  if (!own_samples_us_.empty() && task_.initiator) outcome.own_time_us = summarize(own_samples_us_);
  if (!singles_us_.empty() && stopped != StopReason::unfinished) {
    std::vector<double> sorted = singles_us_;
    std::ranges::sort(sorted);
    outcome.tail_us = {quantile(sorted, 0.5), quantile(sorted, 0.95), quantile(sorted, 0.99)};
  }
  return outcome;
}

}  // namespace commgauge
