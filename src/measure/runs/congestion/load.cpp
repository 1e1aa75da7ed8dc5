#include "measure/runs/congestion/load.hpp"

#include <cmath>
#include "results/congestion_roles.hpp"

namespace commgauge {
namespace {

// GPCNeT's senders run ahead of their root, as far as the library lets them.
std::size_t steps_in_flight(Bytes message_bytes, std::size_t hosts) {
  constexpr Bytes from_each_sender = 256 * kibibyte;
  constexpr std::size_t most_pending = 2048;
  return std::clamp<std::size_t>(
      std::min<std::size_t>(from_each_sender / message_bytes, most_pending / hosts), 1, 16);
}

Groups loading_groups(const HostRoles& roles) {
  Groups all;
  for (const HostRoles::LoadSet& set : roles.loading)
    std::ranges::move(roles.groups_on(set.hosts), std::back_inserter(all));
  return all;
}

}  // namespace

Task load_task(const CongestionPlan& plan, Operation op, std::size_t hosts) {
  Task task = plan.method.task(op, plan.path);
  task.timing = Timing::queued;
  task.buffers = BufferPolicy::reused;
  task.ranks = static_cast<int>(hosts);
  task.bytes = plan.load_bytes * (op == Operation::alltoall ? hosts
                                  : op == Operation::incast ? hosts - 1
                                                            : 1);
  if (op == Operation::incast)
    task.window = static_cast<int>(steps_in_flight(plan.load_bytes, hosts));
  return task;
}

Load::Load(RankContext& context, const CongestionPlan& plan)
    : context_(context),
      message_bytes_(plan.load_bytes),
      verifies_(plan.method.effort.checks > 0),
      connected_(context, loading_groups(plan.roles), plan.path),
      messenger_(context.control.messenger(Topic::load)) {
  for (const HostRoles::LoadSet& set : plan.roles.loading) {
    const Groups groups = plan.roles.groups_on(set.hosts);
    for (std::size_t turn = 0; turn < set.ops.size(); ++turn) {
      const Task task = load_task(plan, set.ops[turn], set.hosts.size());

      if (const auto own = assign(task, groups, context.rank()))
        turns_.push_back({*own, connected_.engines().engine_for(*own)});
      Record record = record_of(task);
      record.nodes = context.roster.count_hosts(groups.front());
      auto kind = std::ranges::find(kinds_, record, &Kind::record);
      if (kind == kinds_.end()) kind = kinds_.insert(kind, {record});
      for (const std::vector<int>& group : groups) kind->sources.emplace_back(group.front(), turn);
    }
  }
}

void Load::dismiss() {
  turns_.clear();
  connected_.dismiss();
}

TrialContext Load::context_of(const Turn& turn) const {
  return {context_, *turn.engine, connected_.own_sync(), connected_.members()};
}

void Load::fill() {
  for (const Turn& turn : turns_) {
    turn.engine->load(turn.task);
    if (verifies_) fill_buffers(context_of(turn));
  }
}

// Groups agree only among themselves, so that none waits for a slower one.
void Load::run(double burst_s) {
  if (turns_.empty()) return;
  const SyncGroup sync = connected_.own_sync();
  const bool listens = connected_.members().front() == context_.rank();
  const double start_s = now_s();
  std::array<double, most_turns> steps{};
  for (bool goes_on = true; goes_on;) {
    std::array<double, most_turns + 1> agreed{};
    for (std::size_t i = 0; i < turns_.size(); ++i) {
      agreed.at(i) = turns_[i].engine->run({{turns_[i].steps}}, sync).front();
      steps.at(i) += static_cast<double>(turns_[i].steps);
    }
    agreed.back() = listens && messenger_->receive() ? 1 : 0;
    sync.max(agreed);
    goes_on = agreed.back() == 0;
    for (std::size_t i = 0; i < turns_.size(); ++i) {
      const double factor =
          std::min(burst_s / static_cast<double>(turns_.size()) / agreed.at(i), 4.0);
      turns_[i].steps =
          static_cast<std::size_t>(std::ceil(static_cast<double>(turns_[i].steps) * factor));
    }
  }
  const double took_s = now_s() - start_s;
  for (std::size_t i = 0; i < turns_.size(); ++i) {
    reached_.at(i) = {steps.at(i) * turns_[i].task.window / took_s,
                      verifies_ ? find_corruption(context_of(turns_[i])) : std::nullopt};
  }
}

void Load::stop() {
  std::vector<int> listeners;
  for (const std::vector<int>& group : connected_.groups()) listeners.push_back(group.front());
  messenger_->send(listeners, "stop");
  messenger_->flush();
}

void Load::tally() {
  const auto all = context_.control.gather_value(reached_);
  if (all.empty()) return;
  for (Kind& kind : kinds_) {
    double steps_per_s = 0;
    for (const auto& [rank, turn] : kind.sources) {
      const Reached& reached = all[static_cast<std::size_t>(rank)].at(turn);
      steps_per_s += reached.steps_per_s;
      if (reached.corruption) kind.corruption = reached.corruption;
    }
    kind.times_us.push_back(1e6 * static_cast<double>(kind.sources.size()) / steps_per_s);
  }
}

std::vector<Record> Load::records(Operation beside) const {
  std::vector<Record> records;
  for (const Kind& kind : kinds_) {
    if (kind.times_us.empty()) continue;
    Record& record = records.emplace_back(kind.record);
    set_role(record, CongestionRole::load, beside);
    record.method.edit()->concurrent = static_cast<int>(kind.sources.size());
    record.method.edit()->verified = verifies_;
    if (kind.corruption) {
      mark_corrupt(record, *kind.corruption, context_.roster);
    } else {
      set_times(record, summarize(kind.times_us));
      record.method.edit()->statistic = Statistic::mean_of_ranks;
    }
  }
  return records;
}

void Load::forget() {
  for (Kind& kind : kinds_) kind = {kind.record, kind.sources};
}

}  // namespace commgauge
