#include "measure/runs/replay.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "commgauge/error.hpp"
#include "measure/engine/method.hpp"
#include "measure/engine/paths/paths.hpp"
#include "measure/runs/memory_limits.hpp"
#include "measure/runs/sweep.hpp"

namespace commgauge {
namespace {

constexpr int most_steps = 5;

// One operation in one kind of group. The pipeline has two, one for each direction.
struct Channel {
  Parallelism group;
  Operation op;
  bool backwards = false;

  auto operator<=>(const Channel&) const = default;
};

using Sizes = std::map<Channel, std::set<Bytes>>;

std::optional<Channel> channel_of(const Phase& phase, const JobLayout& layout) {
  if (!phase.op || phase.bytes == 0 || layout.sizes()[phase.group] == 1) return std::nullopt;
  return Channel{phase.group, *phase.op};
}

Sizes sizes_of(const ReplayRequest& request) {
  Sizes sizes;
  for (const Work& work : request.work) {
    if (const auto channel = channel_of(work.phase, request.layout)) {
      sizes[*channel].insert(work.phase.bytes);
    }
  }
  for (const bool backwards : {false, true}) {
    if (request.layout.pp == 1) break;
    sizes[{Parallelism::pp, Operation::sendrecv, backwards}].insert(request.layout.pp_bytes);
  }
  return sizes;
}

// A layout counts host by host, whatever order the launcher gave the ranks.
std::vector<int> ranks_in_order(const Roster& roster) {
  std::vector<int> order;
  for (const auto& local : roster.ranks_by_host())
    order.insert(order.end(), local.begin(), local.end());
  return order;
}

Groups groups_of(const Channel& channel, const JobLayout& layout, const Roster& roster) {
  const std::vector<int> order = ranks_in_order(roster);
  Groups groups =
      strided_groups(layout.gpus, layout.sizes()[channel.group], layout.strides()[channel.group]);
  for (std::vector<int>& group : groups) {
    for (int& rank : group) rank = order[static_cast<std::size_t>(rank)];
    if (channel.backwards) std::ranges::reverse(group);
  }
  return groups;
}

// Sizes are rounded down to whole elements, but never to none.
Task task_of(const Channel& channel, Bytes bytes, const ReplayRequest& request) {
  Task task = Method{BufferPolicy::reused, Timing::queued}.task(channel.op, request.path);
  task.ranks = request.layout.sizes()[channel.group];
  task.bytes = std::max(bytes / task.unit(), Bytes{1}) * task.unit();
  return task;
}

class Replay {
 public:
  Replay(RankContext& context, const ReplayRequest& request)
      : context_(context), request_(request) {
    const std::vector<int> order = ranks_in_order(context.roster);
    stage_ = static_cast<int>(std::ranges::find(order, context.rank()) - order.begin()) /
             request.layout.strides()[Parallelism::pp];
  }

  // Verifies and times each operation alone, which also warms it up. False if one is corrupt.
  bool prepare() {
    bool is_sound = true;
    for (const auto& [channel, sizes] : sizes_of(request_)) {
      const ConnectedGroups& connected = groups_for_channel(channel);
      Lane& lane = lanes_[channel];
      for (const Bytes bytes : sizes) {
        lane.tasks[bytes] =
            assign(task_of(channel, bytes, request_), connected.groups(), context_.rank()).value();
      }
      lane.engine = connected.engines().engine_for(lane.tasks.rbegin()->second);
      const TrialContext where{context_, *lane.engine, connected.sync(), connected.members()};
      double seconds_per_byte = 1e-8;  // a guess for the watchdog, until the first size has run
      for (const auto& [bytes, task] : lane.tasks) {
        context_.recorder.progress(describe(task));
        context_.recorder.attempt(
            {{placed(record_of(task), connected.groups(), context_.roster), {}}});
        Trial trial(where, task, {}, seconds_per_byte * static_cast<double>(task.bytes));
        trial.verify(1);
        if (!trial.is_corrupt()) trial.sample({1});
        seconds_per_byte = trial.step_s() / static_cast<double>(std::max(task.bytes, mebibyte));
        lane.seconds[bytes] = trial.step_s();
        is_sound = is_sound && !trial.is_corrupt();
        context_.recorder.commit(
            {placed(record_of(trial.outcome(StopReason::count), context_.roster),
                    connected.groups(), context_.roster)});
      }
    }
    return is_sound;
  }

  double run_step() {
    const JobLayout& layout = request_.layout;
    double work_s = 0;
    for (const Work& work : request_.work)
      work_s += work.phase.compute_ns / 1e9 + seconds_of(work.phase);
    if (layout.pp > 1) {
      work_s += 2.0 * layout.micro_batches * layout.chunks *
                lanes_.at({Parallelism::pp, Operation::sendrecv}).seconds.at(layout.pp_bytes);
    }
    context_.lockstep.announce({"the replayed step"},
                               work_s * (1 + 1.0 * layout.pp / layout.micro_batches));
    const auto forward = pieces_of(Slot::forward);
    const auto backward = pieces_of(Slot::backward);
    context_.control.barrier();
    const double start_s = now_s();
    owed_s_ = 0;
    run_pipeline(forward, false);
    run_pipeline(backward, true);
    for (const Work& work : request_.work) {
      if (work.slot == Slot::outside) run(work.phase);
    }
    wait();
    const double own_s = now_s() - start_s;
    context_.lockstep.drain();
    return context_.max(own_s);
  }

  void dismiss() {
    lanes_.clear();
    for (auto& [key, connected] : connected_) connected.dismiss();
  }

 private:
  struct Lane {
    std::unique_ptr<Engine> engine;
    std::map<Bytes, Task> tasks;
    std::map<Bytes, double> seconds;  // the same on every rank
  };

  const ConnectedGroups& groups_for_channel(const Channel& channel) {
    const std::pair key(channel.group, channel.backwards);
    if (!connected_.contains(key)) {
      connected_.try_emplace(key, context_, groups_of(channel, request_.layout, context_.roster),
                             request_.path);
    }
    return connected_.at(key);
  }

  // A sleep that runs long is made up for by the next.
  void wait() {
    if (owed_s_ <= 0) return;
    const double start_s = now_s();
    sleep_for(owed_s_);
    owed_s_ -= now_s() - start_s;
    context_.watchdog.heartbeat().beat();
  }

  void communicate(const Channel& channel, Bytes bytes) {
    wait();
    Lane& lane = lanes_.at(channel);
    lane.engine->load(lane.tasks.at(bytes));
    lane.engine->run({{1}}, SyncGroup::alone(context_.control));
  }

  void run(const Phase& phase) {
    owed_s_ += phase.compute_ns / 1e9;
    if (const auto channel = channel_of(phase, request_.layout)) communicate(*channel, phase.bytes);
  }

  [[nodiscard]] double seconds_of(const Phase& phase) const {
    const auto channel = channel_of(phase, request_.layout);
    return channel ? lanes_.at(*channel).seconds.at(phase.bytes) : 0;
  }

  // This stage's work in pieces of equal time. Compute can be cut anywhere, and a collective goes
  // where its middle lies.
  [[nodiscard]] std::vector<std::vector<Phase>> pieces_of(Slot slot) const {
    std::vector<std::vector<Phase>> pieces(static_cast<std::size_t>(request_.layout.micro_batches) *
                                           static_cast<std::size_t>(request_.layout.chunks));
    for (const bool first_stage_only : {false, true}) {
      if (first_stage_only && stage_ > 0) break;
      std::vector<Phase> phases;
      double total_ns = 1;
      for (const Work& work : request_.work) {
        if (work.slot != slot || work.first_stage_only != first_stage_only) continue;
        phases.push_back(work.phase);
        total_ns += work.phase.compute_ns + seconds_of(work.phase) * 1e9;
      }
      const double piece_ns = total_ns / static_cast<double>(pieces.size());
      const auto piece_at = [&](double ns) {
        return std::min(static_cast<std::size_t>(ns / piece_ns), pieces.size() - 1);
      };
      double at_ns = 0;
      for (Phase phase : phases) {
        const double end_ns = at_ns + std::exchange(phase.compute_ns, 0);
        for (std::size_t piece = piece_at(at_ns); piece <= piece_at(end_ns); ++piece) {
          const double until_ns = std::min(static_cast<double>(piece + 1) * piece_ns, end_ns);
          pieces[piece].push_back({phase.pass, until_ns - std::exchange(at_ns, until_ns)});
        }
        pieces[piece_at(end_ns + seconds_of(phase) * 0.5e9)].push_back(phase);
        at_ns = end_ns + seconds_of(phase) * 1e9;
      }
    }
    return pieces;
  }

  // In each turn, every stage that has a piece works on it, and then all pass theirs on. With all
  // forward passes before the backward ones, the bubble is that of 1F1B.
  void run_pipeline(const std::vector<std::vector<Phase>>& pieces, bool backwards) {
    const JobLayout& layout = request_.layout;
    const int place = backwards ? layout.pp - 1 - stage_ : stage_;
    for (std::int64_t turn = 0; turn < std::ssize(pieces) + layout.pp - 1; ++turn) {
      if (turn > 0 && layout.pp > 1) {
        communicate({Parallelism::pp, Operation::sendrecv, backwards}, layout.pp_bytes);
      }
      if (turn < place || turn - place >= std::ssize(pieces)) continue;
      for (const Phase& phase : pieces[static_cast<std::size_t>(turn - place)]) run(phase);
    }
  }

  RankContext& context_;
  const ReplayRequest& request_;
  int stage_ = 0;
  std::map<std::pair<Parallelism, bool>, ConnectedGroups> connected_;
  std::map<Channel, Lane> lanes_;

  double owed_s_ = 0;
};

}  // namespace

void validate_replay(const RankContext& context, const ReplayRequest& request) {
  if (std::int64_t{request.layout.micro_batches} * request.layout.chunks > 1 << 20) {
    throw InputError("a replay has at most 1,048,576 micro-batches and chunks; see --ga and --vpp");
  }
  // All channels hold their buffers at once, which one exchange of the same memory stands for.
  Task all{.op = Operation::sendrecv, .path = request.path, .ranks = context.ranks()};
  for (const auto& [channel, sizes] : sizes_of(request)) {
    const Task largest = task_of(channel, *sizes.rbegin(), request);
    require_support(largest);
    all.bytes += memory_needed(largest) / 2;
  }
  const std::string problem =
      lack_of_memory(context, all, strided_groups(context.ranks(), context.ranks(), 1));
  if (problem.empty()) return;
  throw InputError(fmt::format("the replay {}; use a workload with smaller collectives", problem));
}

double run_replay(RankContext& context, const ReplayRequest& request) {
  Replay replay(context, request);
  context.recorder.stage("timing each operation alone");
  std::vector<double> times_s;
  if (replay.prepare()) {
    context.recorder.stage("replaying whole training steps");
    const double deadline_s = context.elapsed_s() + request.budget_s;
    context.recorder.advance(0);
    do {
      context.recorder.progress(fmt::format("step {}", times_s.size() + 1));
      times_s.push_back(replay.run_step());
      const auto done = static_cast<double>(times_s.size());
      const double fitting =
          std::floor((deadline_s - context.lockstep.elapsed_s()) / times_s.back());
      context.recorder.advance(
          done / (request.steps ? static_cast<double>(*request.steps)
                                : std::min<double>(most_steps, done + std::max(fitting, 0.0))));
    } while (std::ssize(times_s) < request.steps.value_or(most_steps) &&
             (request.steps || context.elapsed_s() + times_s.back() < deadline_s));
    context.recorder.note(
        fmt::format("A replayed step took {}.", format_time(median(times_s) * 1e6)));
  }
  replay.dismiss();
  return times_s.empty() ? 0 : median(times_s) * 1e6;
}

}  // namespace commgauge
