#include "measure/runs/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <functional>

#include "commgauge/error.hpp"
#include "commgauge/text.hpp"
#include "measure/engine/paths/paths.hpp"
#include "measure/runs/copies.hpp"
#include "measure/runs/memory_limits.hpp"
#include "measure/runs/sweep.hpp"

namespace commgauge {
namespace {

// What a training step is made of; sendrecv is the traffic between pipeline stages.
constexpr std::array collectives{Operation::allreduce,      Operation::allgather,
                                 Operation::reduce_scatter, Operation::alltoall,
                                 Operation::broadcast,      Operation::sendrecv};

// A slot shorter than this has no room for six batches of each kind.
constexpr double shortest_slot_s = 0.04;
// A verdict is worth more than keeping to a very short budget.
constexpr double least_grace_s = 2;
constexpr int soak_window = 8;

// The first host; then groups of two hosts, of four, and so on up to all. The groups of one size
// run at once, as a training job's do: alone, one can be much faster.
std::vector<Groups> growing_groups(const Roster& roster) {
  std::vector<Groups> steps;
  const std::size_t hosts = roster.hosts().size();
  for (std::size_t size = 1; size <= hosts; ++size) {
    if (!std::has_single_bit(size) && size != hosts) continue;
    Groups groups(size == 1 ? 1 : hosts / size);
    for (std::size_t host = 0; host < groups.size() * size; ++host) {
      std::ranges::copy(roster.ranks_by_host()[host], std::back_inserter(groups[host / size]));
    }
    const std::size_t ranks = groups[0].size();
    groups.erase(std::ranges::find_if(groups, [&](auto& one) { return one.size() != ranks; }),
                 groups.end());
    if (ranks > 1) steps.push_back(std::move(groups));
  }
  return steps;
}

// One size where latency rules, then up to those of training, as far as memory allows.
std::vector<Bytes> collective_sizes(std::size_t ranks, Bytes largest) {
  const Bytes unit = size_of(DataType::float32) * ranks;
  std::vector<Bytes> sizes{std::max(kibibyte / unit, Bytes{1}) * unit};
  for (Bytes bytes = 64 * kibibyte; bytes <= largest; bytes *= 4) {
    if (bytes / unit * unit > sizes.back()) sizes.push_back(bytes / unit * unit);
  }
  return sizes;
}

class Check {
 public:
  Check(RankContext& context, const CheckRequest& request) : context_(context), request_(request) {}

  void run(std::optional<Path> gpu_path) {
    const std::size_t hosts = context_.roster.hosts().size();
    add_links(5, {}, request_.schedule.endpoints);
    if (gpu_path) add_gpu_links(*gpu_path);
    add(gpu_path ? 3 : 5, [&](double budget_s) { scale_up({}, budget_s); });
    if (gpu_path) add(6, [&, path = *gpu_path](double budget_s) { scale_up(path, budget_s); });

    if (hosts == 1)
      context_.recorder.note("The ranks that ran are all on one host: no network was tested.");
    // Some is kept back, since a stage can only stop between two measurements.
    deadline_s_ = context_.elapsed_s() + 0.9 * request_.budget_s.value_or(hosts == 1 ? 10 : 30);
    for (const Stage& stage : stages_) {
      stage.run(left_s() * stage.weight / weight_left_);
      weight_left_ -= stage.weight;
    }
  }

 private:
  struct Stage {
    double weight;
    std::function<void(double budget_s)> run;
  };

  void add(double weight, std::function<void(double)> run) {
    stages_.push_back({weight, std::move(run)});
    weight_left_ += weight;
  }

  void add_links(double weight, Path path, Endpoints endpoints) {
    add(weight, [=, this](double budget_s) { links(path, endpoints, budget_s); });
    ++link_stages_;
  }

  [[nodiscard]] double left_s() const { return std::max(deadline_s_ - context_.elapsed_s(), 0.0); }

  void add_gpu_links(Path path) {
    const auto hosts = static_cast<int>(context_.roster.hosts().size());
    add(1, [&](double budget_s) {
      context_.recorder.stage("copies to and from each GPU");
      measure_copies(context_, request_.method, budget_s);
    });
    if (context_.ranks() > hosts) {
      add_links(2, path, Endpoints::local);
    }
    if (hosts > 1) add_links(6, path, Endpoints::rails);
  }

  // As many rounds as have room, unless the user chose.
  [[nodiscard]] ScheduleOptions fitted(ScheduleOptions options, double budget_s) const {
    if (options.rounds) return options;
    const auto slots = static_cast<double>(Schedule(context_.roster, options).size());
    if (slots * shortest_slot_s <= budget_s) return options;
    options.rounds = 1;
    const auto slots_per_round = static_cast<double>(Schedule(context_.roster, options).size());
    options.rounds = std::max(static_cast<int>(budget_s / shortest_slot_s / slots_per_round), 3);
    return options;
  }

  void links(Path path, Endpoints endpoints, double budget_s) {
    context_.recorder.stage(path == Path{} ? "links"
                            : endpoints == Endpoints::local
                                ? "GPU to GPU inside each host"
                                : "GPU to GPU across hosts, rail by rail");
    LinksRequest request{request_.schedule, request_.link_sizes, request_.method};
    request.schedule.endpoints = endpoints;
    const double soak_s = request_.soak_s.value_or(0) / link_stages_;
    request.schedule = fitted(request.schedule, std::max(budget_s, soak_s));
    if (request_.soak_s) {
      // Repeats compare only if each is measured alike.
      if (request.sizes.empty()) request.sizes = {mebibyte};
      request.method.window = request.method.window.value_or(soak_window);
    }
    ConnectedGroups connected(context_, strided_groups(context_.ranks(), context_.ranks(), 1),
                              path);
    {
      LinkMeter meter(context_, connected, request);
      if (request_.soak_s) {
        const double start_s = context_.elapsed_s();
        meter.repeat_schedule(soak_s);
        deadline_s_ += context_.elapsed_s() - start_s;
      } else {
        meter.measure_schedule({budget_s, std::max(left_s(), least_grace_s)});
      }
      recheck_suspects(context_, meter, request_.find_suspects,
                       std::max(0.7 * left_s(), least_grace_s));
    }
    connected.dismiss();
  }

  void scale_up(Path path, double budget_s) {
    const std::vector<Groups> steps = growing_groups(context_.roster);
    const double end_s = context_.elapsed_s() + budget_s;
    const Bytes largest =
        std::min(request_.largest.value_or((path == Path{} ? 64 : 1024) * mebibyte),
                 window_allowance(context_, path));
    auto sweeps_left = static_cast<double>(steps.size() * collectives.size());
    for (const Groups& groups : steps) {
      const std::vector<int>& ranks = groups[0];
      context_.recorder.stage(fmt::format(
          "{} on {}", path == Path{} ? "collectives" : "GPU collectives",
          count_of(static_cast<std::size_t>(context_.roster.count_hosts(ranks)), "host")));
      ConnectedGroups connected(context_, groups, path);
      for (const Operation op : collectives) {
        Method method = request_.method;
        // A pipeline computes between its transfers, so they do not queue behind each other.
        if (op == Operation::sendrecv) method.timing = Timing::single;
        const Sweep sweep{.task = method.task(op, path),
                          .sizes = collective_sizes(ranks.size(), largest),
                          .effort = request_.method.effort,
                          .may_drop_sizes = true};
        run_sweep(context_, connected, sweep, (end_s - context_.elapsed_s()) / sweeps_left--);
      }
      connected.dismiss();
    }
  }

  RankContext& context_;
  const CheckRequest& request_;
  std::vector<Stage> stages_;
  double weight_left_ = 0;
  double deadline_s_ = 0;
  int link_stages_ = 0;
};

}  // namespace

std::optional<Path> choose_gpu_layers(RankContext& context, const GpuRequest& request) {
  if (request.demands_gpu()) return choose_path(context, request);
  if (request.memory == MemoryKind::host) return std::nullopt;
  try {
    attach_gpus(context, request);
  } catch (const std::runtime_error& error) {
    context.recorder.note(fmt::format("No GPU was tested: {}.", error.what()));
    return std::nullopt;
  }
  GpuRequest found = request;
  found.memory = MemoryKind::cuda;
  if (!request.backend) {
    try {
      require_nccl(context);
      found.backend = BackendKind::nccl;
    } catch (const Unavailable& error) {
      context.recorder.note(
          fmt::format("The GPUs were tested over MPI, not NCCL: {}.", error.what()));
    }
  }
  return choose_path(context, found);
}

void require_check_support(const CheckRequest& request, Path path) {
  for (const Operation op : collectives) require_support(request.method.task(op, path));
  for (const Operation op : {Operation::latency, Operation::bandwidth}) {
    require_support(request.method.task(op, path));
  }
}

void run_check(RankContext& context, const CheckRequest& request, std::optional<Path> gpu_path) {
  Check(context, request).run(gpu_path);
}

}  // namespace commgauge
