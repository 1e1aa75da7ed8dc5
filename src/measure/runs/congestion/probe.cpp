#include "measure/runs/congestion/probe.hpp"

#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

#include "measure/engine/sampling.hpp"
#include "results/congestion_roles.hpp"
#include "results/step_pool.hpp"

namespace commgauge {
namespace {

constexpr std::uint64_t usual_rings = 30;  // GPCNeT's
constexpr std::uint64_t least_rings = 2;
// A simulation has no noise to outlast, and each of its messages costs real time.
constexpr std::uint64_t simulated_rings = 4;
constexpr double simulated_visit_s = 400e-6;

constexpr double share_of_lead_in = 0.25;
constexpr std::size_t most_times_gathered = 200'000;  // in a visit, of all ranks

class Probe {
 public:
  Probe(RankContext& context, const ConnectedGroups& measuring, Load& load, const Task& task,
        const Effort& effort)
      : context_(context),
        measuring_(measuring),
        load_(load),
        task_(assign(task, measuring.groups(), context.rank()).value_or(task)),
        effort_(effort) {
    if (measuring.includes_me()) engine_ = measuring.engines().engine_for(task_);
  }

  void run(double budget_s) {
    const double start_s = context_.elapsed_s();
    const std::uint64_t most = is_simulated() ? simulated_rings : usual_rings;
    const std::uint64_t rings = std::min(most, effort_.iterations.value_or(most));
    visit_s_ = is_simulated() ? simulated_visit_s : 0.9 * budget_s / 2 / usual_rings;
    load_.forget();
    StopReason stopped = StopReason::count;
    for (std::uint64_t ring = 0; ring < rings && stopped == StopReason::count; ++ring) {
      if (task_.ring && engine_) task_.ring = neighbours_in(ring);
      if (effort_.iterations) steps_wanted_ = (*effort_.iterations + ring) / rings;
      for (Condition& condition : conditions_) visit(condition);
      context_.recorder.revise(records(StopReason::unfinished));
      context_.recorder.advance(static_cast<double>(ring + 1) / static_cast<double>(rings));
      const double spent_s = context_.elapsed_s() - start_s;
      if (!effort_.iterations && ring + 1 >= least_rings && ring + 1 < rings &&
          spent_s + spent_s / static_cast<double>(ring + 1) > budget_s)
        stopped = StopReason::budget;
    }
    context_.recorder.commit(records(stopped));
  }

 private:
  struct Condition {
    CongestionRole role;
    double step_s = 0;
    StepPool times_us;  // the rest is rank 0's
    std::uint64_t steps = 0;
    std::optional<Corruption> corruption;
  };

  // Each local rank has a ring of its own.
  [[nodiscard]] Neighbours neighbours_in(std::uint64_t ring) const {
    std::vector<int> order(measuring_.members().size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(
        order, std::mt19937_64(ring << 32U | static_cast<unsigned>(measuring_.members().front())));
    const auto place =
        static_cast<std::size_t>(std::ranges::find(order, task_.rank) - order.begin());
    return {order[(place + order.size() - 1) % order.size()], order[(place + 1) % order.size()]};
  }

  [[nodiscard]] TrialContext where() const {
    return {context_, *engine_, measuring_.sync(), measuring_.members()};
  }

  [[nodiscard]] Record model_of(const Condition& condition) const {
    Record record = record_of(task_);
    const std::vector<int>& group = measuring_.groups().front();
    record.ranks = static_cast<int>(group.size());
    record.nodes = context_.roster.count_hosts(group);
    if (measuring_.groups().size() > 1)
      record.method.edit()->concurrent = static_cast<int>(measuring_.groups().size());
    set_role(record, condition.role);
    if (condition.role == CongestionRole::loaded && load_.message_bytes() != gpcnets_load_bytes)
      record.method.edit()->test =
          fmt::format("{} of {}", record.method->test, format_memory(load_.message_bytes()));
    return record;
  }

  void visit(Condition& condition) {
    const bool is_loaded = condition.role == CongestionRole::loaded;
    const std::string what = describe(task_) + (is_loaded ? " under load" : " without load");
    const double expected_s =
        visit_s_ + static_cast<double>(2 + steps_wanted_) * condition.step_s +
        fill_seconds(volume_of(task_), MemoryKind::host) +
        connecting_seconds(task_.path, static_cast<std::size_t>(context_.ranks()));
    context_.recorder.attempt({{model_of(condition), {}}});
    context_.lockstep.announce({what}, expected_s);
    if (engine_) engine_->load(task_);
    if (engine_ && effort_.checks > 0) fill_buffers(where());
    if (is_loaded) load_.fill();
    context_.lockstep.announce({what}, expected_s);

    std::vector<float> times_us;
    std::optional<Corruption> corruption;
    if (is_loaded) load_.run(visit_s_ / 4);
    if (engine_) {
      times_us = time_steps(condition.step_s);
      if (is_loaded && context_.rank() == measuring_.groups()[0][0]) load_.stop();
      if (effort_.checks > 0) corruption = find_corruption(where());
    }
    context_.lockstep.drain();
    if (is_loaded) load_.tally();
    for (const auto& theirs : context_.control.gather_value(corruption)) {
      if (theirs && !condition.corruption) condition.corruption = theirs;
    }
    pool(times_us, condition);
  }

  // Nobody knows what the load does to a step, so the bursts grow from a single one.
  std::vector<float> time_steps(double& step_s) {
    const SyncGroup sync = measuring_.sync();
    const double start_s = now_s();
    double spent_s = 0;
    std::size_t most_steps = 1;
    const auto burst = [&](double until_s, std::uint64_t left) {
      const double fitting = std::clamp((until_s - spent_s) / std::max(step_s, 1e-9), 1.0,
                                        static_cast<double>(most_steps));
      const std::size_t steps = std::min<std::uint64_t>(static_cast<std::size_t>(fitting), left);
      std::vector<double> seconds =
          engine_->run({.steps = {steps}, .lead_in = steps >= 8, .apart = false}, sync);
      std::array agreed{now_s() - start_s, std::reduce(seconds.begin(), seconds.end())};
      sync.max(agreed);
      spent_s = agreed[0];
      step_s = agreed[1] / static_cast<double>(steps);
      most_steps = std::min<std::size_t>(8 * steps, 10'000);
      return seconds;
    };
    if (effort_.warmups) {
      for (std::uint64_t left = *effort_.warmups; left > 0;) left -= burst(HUGE_VAL, left).size();
    } else if (step_s < longest_led_step_s) {
      while (spent_s < share_of_lead_in * visit_s_) burst(share_of_lead_in * visit_s_, UINT64_MAX);
    }
    const std::size_t ranks = measuring_.groups().size() * measuring_.members().size();
    const std::uint64_t wanted =
        steps_wanted_ > 0 ? steps_wanted_ : std::max<std::size_t>(most_times_gathered / ranks, 200);
    const double end_s = steps_wanted_ > 0 ? HUGE_VAL : spent_s + (1 - share_of_lead_in) * visit_s_;
    std::vector<float> times_us;
    while (times_us.empty() || (times_us.size() < wanted && spent_s + step_s < end_s)) {
      for (const double seconds : burst(end_s, wanted - times_us.size()))
        times_us.push_back(static_cast<float>(task_.reported_us(seconds)));
    }
    return times_us;
  }

  void pool(const std::vector<float>& own, Condition& condition) const {
    std::string bytes;
    for (const std::string& theirs : context_.control.gather(
             {reinterpret_cast<const char*>(own.data()), own.size() * sizeof(float)}))
      bytes += theirs;
    if (bytes.empty()) return;
    std::vector<float> all(bytes.size() / sizeof(float));
    std::memcpy(all.data(), bytes.data(), bytes.size());
    condition.steps += all.size() / measuring_.groups().size() / measuring_.groups()[0].size();
    condition.times_us.add_visit(std::move(all));
  }

  [[nodiscard]] Record record_in(const Condition& condition, StopReason stopped) const {
    Record record = model_of(condition);
    record.method.edit()->verified = effort_.checks > 0;
    if (condition.corruption) {
      mark_corrupt(record, *condition.corruption, context_.roster);
      return record;
    }
    const auto kept = [](double time_us) { return static_cast<float>(rounded_time(time_us)); };
    const auto [middle, interval] = condition.times_us.quantile_at(0.5);
    record.time_us = rounded_time(middle);
    if (interval) {
      record.details.edit()->time_low_us = rounded_time(interval->low);
      record.details.edit()->time_high_us = rounded_time(interval->high);
    }
    const StepPool::Quantile tail = condition.times_us.quantile_at(0.99);
    record.details.edit()->p99_us = kept(tail.value);
    if (tail.interval) {
      record.details.edit()->p99_low_us = kept(tail.interval->low);
      record.details.edit()->p99_high_us = kept(tail.interval->high);
    }
    record.details.edit()->mean_us = kept(condition.times_us.mean());
    record.method.edit()->statistic = Statistic::median_of_all;
    record.details.edit()->iterations = condition.steps;
    record.details.edit()->passes = condition.times_us.visits();
    record.method.edit()->stopped = stopped;
    return record;
  }

  [[nodiscard]] std::vector<Record> records(StopReason stopped) const {
    if (context_.rank() != 0) return {};
    std::vector<Record> all{record_in(conditions_[0], stopped), record_in(conditions_[1], stopped)};
    std::ranges::move(load_.records(task_.op), std::back_inserter(all));
    return all;
  }

  RankContext& context_;
  const ConnectedGroups& measuring_;
  Load& load_;
  Task task_;
  Effort effort_;
  std::unique_ptr<Engine> engine_;  // on the ranks that measure
  double visit_s_ = 0;
  std::uint64_t steps_wanted_ = 0;  // in this visit, if the user counts them
  std::array<Condition, 2> conditions_{{{CongestionRole::quiet}, {CongestionRole::loaded}}};
};

}  // namespace

void run_probe(RankContext& context, const ConnectedGroups& measuring, Load& load, const Task& task,
               const Effort& effort, double budget_s) {
  Probe(context, measuring, load, task, effort).run(budget_s);
}

}  // namespace commgauge
