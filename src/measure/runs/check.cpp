#include "measure/runs/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "commgauge/error.hpp"
#include "host/nccl_log.hpp"
#include "measure/engine/paths/paths.hpp"
#include "measure/job/survey.hpp"
#include "measure/runs/check_budget.hpp"
#include "measure/runs/copies.hpp"
#include "measure/runs/rail_stages.hpp"
#include "measure/runs/soak.hpp"

namespace commgauge {
namespace {

constexpr int soak_window = 8;
constexpr double loaded_slot_s = 1;
constexpr double lower_soak_share = 0.1;

class Check {
 public:
  Check(RankContext& context, const CheckRequest& request)
      : context_(context),
        request_(request),
        hosts_(context.roster.hosts().size()),
        collectives_(context, request.method, request.largest),
        connectivity_(context) {}

  void run(std::optional<Path> gpu_path) {
    const Path host_path = host_path_of(context_);
    add_links(5, host_path, request_.schedule.endpoints);
    if (gpu_path) add_gpu_links(*gpu_path);
    add_collectives(gpu_path ? 3 : 5, host_path);
    if (gpu_path) add_collectives(6, *gpu_path);
    add_closing(host_path, request_.schedule.endpoints);
    if (gpu_path) add_closing(*gpu_path, Endpoints::rails);
    context_.recorder.plan(plan_);

    if (hosts_ == 1)
      context_.recorder.note("The ranks that ran are all on one host: no network was tested.");
    double total_weight = 0;
    for (const Stage& stage : stages_) total_weight += stage.weight;
    budget_ = {request_.budget_s.value_or(hosts_ == 1 ? 10 : 30), total_weight,
               context_.elapsed_s()};
    for (const Stage& stage : stages_)
      stage.run(budget_.start_stage(stage.weight, context_.elapsed_s()));
    for (const std::optional<Path> path : {std::optional(host_path), gpu_path}) {
      if (!path) continue;
      with_grace(1, [&](double limit_s) {
        collectives_.recheck(*path, request_.find_slow_collectives, limit_s);
      });
    }
  }

 private:
  struct Stage {
    double weight;
    std::function<void(double budget_s)> run;
  };

  void add(double weight, std::function<void(double)> run) {
    stages_.push_back({weight, std::move(run)});
  }

  [[nodiscard]] bool crosses_hosts(Endpoints endpoints) const {
    return hosts_ > 1 && endpoints != Endpoints::local;
  }

  void plan_pairs(Path path, Endpoints endpoints, std::optional<CheckPhase> phase) {
    plan_.push_back({{Operation::bandwidth},
                     path.backend,
                     path.memory,
                     crosses_hosts(endpoints) ? 2 : 1,
                     std::nullopt,
                     phase});
    if (!phase) plan_.back().ops.push_back(Operation::latency);
  }

  [[nodiscard]] bool has_rails(Endpoints endpoints) const {
    const auto has_several = [](const std::vector<int>& local) { return local.size() > 1; };
    return hosts_ > 1 && endpoints == Endpoints::rails &&
           std::ranges::count_if(context_.roster.ranks_by_host(), has_several) > 1;
  }

  void add_links(double weight, Path path, Endpoints endpoints) {
    // The highest layer is the one that jobs use, and on GPUs it reaches every NIC.
    add(weight, [=, this, index = ++link_stages_](double budget_s) {
      links(path, endpoints, budget_s,
            index < link_stages_ ? lower_soak_share : 1 - lower_soak_share * (link_stages_ - 1));
    });
    plan_pairs(path, endpoints, std::nullopt);
    if (!has_rails(endpoints)) return;
    plan_pairs(path, endpoints, CheckPhase::all_rails);
    if (!path.is_host()) plan_pairs(path, endpoints, CheckPhase::across_rails);
  }

  void add_gpu_links(Path path) {
    add(1, [&](double budget_s) {
      context_.recorder.stage("copies to and from each GPU");
      measure_copies(context_, request_.method, request_.largest, budget_s);
    });
    plan_.push_back({{Operation::host_to_device, Operation::device_to_host},
                     BackendKind::cuda,
                     MemoryKind::cuda});
    if (std::cmp_greater(context_.ranks(), hosts_)) add_links(2, path, Endpoints::local);
    if (hosts_ > 1) add_links(8, path, Endpoints::rails);
  }

  void add_collectives(double weight, Path path) {
    add(weight, [=, this](double budget_s) { measure_collectives(path, budget_s); });
    std::ranges::move(collectives_.plan(path), std::back_inserter(plan_));
  }

  void measure_collectives(Path path, double budget_s) {
    if (!path.is_host() && connectivity_.found_any_dead()) {
      return context_.recorder.note(
          "The GPU collectives were left out: a dead pair would hang them.");
    }
    collectives_.measure(path, budget_s, path.is_host() || gpus_share_a_network_);
  }

  // On a fast network, collectives are bound by other things long before a link that fell shows in
  // them. So some links are measured again whatever they read.
  void add_closing(Path path, Endpoints endpoints) {
    if (!crosses_hosts(endpoints)) return;
    add(0.5, [=, this](double budget_s) { closing(path, endpoints, budget_s); });
    plan_pairs(path, endpoints, CheckPhase::closing);
  }

  // As many rounds as have room, unless the user chose.
  [[nodiscard]] ScheduleOptions fitted(ScheduleOptions options, double budget_s) const {
    if (options.rounds) return options;
    if (least_time_for_slots_s(Schedule(context_.roster, options).size()) <= budget_s)
      return options;
    options.rounds = 1;
    options.rounds = rounds_that_fit(budget_s, Schedule(context_.roster, options).size());
    return options;
  }

  [[nodiscard]] LinksRequest links_request(Path path, Endpoints endpoints) const {
    LinksRequest request{request_.schedule, request_.link_sizes, request_.method};
    request.schedule.endpoints = endpoints;
    if (request_.soak_s) {
      // Every step is then verified and timed alone, so it has to be a long one.
      if (request.sizes.empty()) request.sizes = {usual_link_size(path)};
      request.method.window = request.method.window.value_or(soak_window);
    }
    return request;
  }

  // Each host picks its network alone, and two that differ fail or hang as they connect.
  void compare_networks() {
    const std::vector<std::string> networks =
        context_.control.all_gather(nccl_route().value_or(Route{}).transport);
    const auto sockets = std::ranges::count(networks, Route::sockets);
    gpus_share_a_network_ =
        sockets == 0 || sockets + std::ranges::count(networks, "") == std::ssize(networks);
    if (!gpus_share_a_network_)
      context_.recorder.note("No GPU sent to another host, since only some hosts use sockets.");
  }

  void with_meter(Path path, const LinksRequest& request,
                  const std::function<void(LinkMeter&)>& measure) {
    LinkMeter meter(context_, path, request, &connectivity_);
    const bool uses_network =
        path.backend == BackendKind::nccl && crosses_hosts(request.schedule.endpoints);
    if (uses_network) {
      compare_networks();
      share_routes(context_);
      if (gpus_share_a_network_) meter.greet_rails();
      share_routes(context_);
    }
    if (!uses_network || gpus_share_a_network_) measure(meter);
    meter.dismiss();
    share_routes(context_);
  }

  void with_grace(double share, const std::function<void(double limit_s)>& work) {
    const double start_s = context_.elapsed_s();
    work(budget_.recheck_limit_s(share, start_s));
    budget_.charge_recheck(start_s, context_.elapsed_s());
  }

  void recheck(LinkMeter& meter) {
    with_grace(0.7, [&](double limit_s) {
      recheck_suspects(context_, meter, request_.find_suspects, limit_s);
    });
  }

  void links(Path path, Endpoints endpoints, double budget_s, double soak_share) {
    context_.recorder.stage(path.is_host() ? "links"
                            : endpoints == Endpoints::local
                                ? "GPU to GPU inside each host"
                                : "GPU to GPU across hosts, rail by rail");
    const double rails_s = has_rails(endpoints) ? budget_s / 8 : 0;
    budget_s -= 2 * rails_s;
    LinksRequest request = links_request(path, endpoints);
    request.schedule = fitted(request.schedule, budget_s);
    with_meter(path, request, [&](LinkMeter& meter) {
      // The rounds that the user asks for may be far too many, but ours are all needed.
      const double least_s = least_time_for_slots_s(meter.schedule().size());
      const double limit_s = budget_.hard_limit_s(context_.elapsed_s());
      meter.measure_schedule(request_.schedule.rounds > least_check_rounds
                                 ? LinksBudget{budget_s, limit_s}
                                 : LinksBudget{std::max(budget_s, least_s)});
      share_routes(context_);
      recheck(meter);
      if (meter.schedule().is_sample() && !request.schedule.serial && crosses_hosts(endpoints))
        lighten(meter);
      if (has_rails(endpoints)) load_rails(meter, rails_s);
      if (crosses_hosts(endpoints)) load_uplinks(meter, endpoints);
      if (request_.soak_s) soak(meter, *request_.soak_s * soak_share);
    });
  }

  void soak(LinkMeter& meter, double duration_s) {
    context_.recorder.stage("soak");
    const double start_s = context_.elapsed_s();
    run_soak(context_, meter, duration_s);
    budget_.extend(context_.elapsed_s() - start_s);
  }

  // In a sample, busy uplinks may have held back every pair of an endpoint.
  void lighten(LinkMeter& meter) {
    context_.recorder.stage("a few pairs at a time");
    meter.start_phase(CheckPhase::light, brief_slot_s(meter.slot_s()));
    for (const Recheck& batch : plan_light_load(meter.schedule().first_round()))
      meter.recheck(batch.pairs, batch.metric);
    recheck(meter);
  }

  void load_rails(LinkMeter& meter, double budget_s) {
    context_.recorder.stage("all rails of each host at once");
    measure_all_rails(context_, meter, CheckPhase::all_rails, request_.find_suspects, budget_s);
    // A message to another rail may borrow any NIC of its host, a dead one too.
    if (meter.path().is_host() || connectivity_.found_any_dead()) return;
    context_.recorder.stage("GPU to GPU across rails");
    measure_all_rails(context_, meter, CheckPhase::across_rails, request_.find_suspects, budget_s);
  }

  // A tournament keeps many pairs inside their leaves, and so makes 4:1 read as 2:1.
  void load_uplinks(LinkMeter& meter, Endpoints endpoints) {
    std::vector<std::size_t> order;
    const std::vector<std::string>& names = context_.roster.hosts();
    for (const std::string& host :
         context_.rank() == 0 ? request_.order_hosts() : std::vector<std::string>()) {
      const auto found = std::ranges::find(names, host);
      if (found != names.end()) order.push_back(static_cast<std::size_t>(found - names.begin()));
    }
    context_.share(order);
    if (order.empty()) return;
    context_.recorder.stage("all hosts across the switches at once");
    const bool is_required = request_.requires_rate_across;
    for (const std::vector<Pair>& pairs :
         slots_across(context_.roster, order, is_required && endpoints == Endpoints::rails))
      meter.measure_under_load(pairs, is_required ? loaded_slot_s : loaded_slot_s / 2);
  }

  void closing(Path path, Endpoints endpoints, double budget_s) {
    context_.recorder.stage(path.is_host() ? "links again" : "GPU to GPU across hosts again");
    LinksRequest request = links_request(path, endpoints);
    request.schedule.rounds =
        std::min(request.schedule.rounds.value_or(least_check_rounds), least_check_rounds);
    with_meter(path, request, [&](LinkMeter& meter) {
      const Schedule& schedule = meter.schedule();
      meter.start_phase(CheckPhase::closing,
                        brief_slot_s(budget_s / static_cast<double>(schedule.size())));
      for (std::size_t i = 0; i < schedule.size(); ++i)
        meter.recheck(schedule.slot(i), Metric::bandwidth);
      meter.start_phase(CheckPhase::closing, longest_brief_slot_s);
      recheck(meter);
    });
  }

  RankContext& context_;
  const CheckRequest& request_;
  std::size_t hosts_;
  CollectiveStages collectives_;
  ConnectivityProbe connectivity_;
  bool gpus_share_a_network_ = true;
  std::vector<Stage> stages_;
  std::vector<PlannedStage> plan_;
  CheckBudget budget_;
  int link_stages_ = 0;
};

}  // namespace

std::optional<Path> choose_gpu_layers(RankContext& context, const GpuRequest& request) {
  if (request.demands_gpu()) return choose_path(context, request);
  if (request.memory == MemoryKind::host) return std::nullopt;
  try {
    attach_gpus(context, request);
    if (are_gpus_isolated(context)) throw Unavailable(context.self.no_gpu = isolated_gpus);
  } catch (const std::runtime_error& error) {
    context.recorder.note(fmt::format("No GPU was tested: {}.", error.what()));
    return std::nullopt;
  }
  GpuRequest found = request;
  found.memory = MemoryKind::cuda;
  if (request.backend != BackendKind::mpi) {
    try {
      require_nccl(context);
      found.backend = BackendKind::nccl;
    } catch (const Unavailable& error) {
      context.recorder.note(fmt::format("The GPUs were tested over {}, not NCCL: {}.",
                                        title_of(host_path_of(context).backend), error.what()));
    }
  }
  return choose_path(context, found);
}

void require_check_support(const CheckRequest& request, Path path) {
  for (const Operation op : checked_collectives) require_support(request.method.task(op, path));
  for (const Operation op : {Operation::latency, Operation::bandwidth}) {
    require_support(request.method.task(op, path));
  }
}

void run_check(RankContext& context, const CheckRequest& request, std::optional<Path> gpu_path) {
  Check(context, request).run(gpu_path);
}

}  // namespace commgauge
