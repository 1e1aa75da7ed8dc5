#include "measure/runs/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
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
        connectivity_(context),
        nvlink_connectivity_(context) {}

  void run(std::optional<Path> gpu_path) {
    const Path host_path = host_path_of(context_);
    add_links(5, host_path, request_.schedule.endpoints);
    if (gpu_path) add_gpu_links(*gpu_path);
    add_collectives(gpu_path ? 3 : 5, host_path);
    if (gpu_path) add_collectives(6, *gpu_path);
    add_closing(host_path, request_.schedule.endpoints);
    if (gpu_path) add_closing(*gpu_path, Endpoints::rails);
    publish_plan();

    double total_weight = 0;
    for (const Stage& stage : stages_) total_weight += stage.weight;
    budget_ = {request_.budget_s.value_or(hosts_ == 1 ? 10 : 30), total_weight,
               context_.elapsed_s()};
    double weight_done = 0;
    for (const Stage& stage : stages_) {
      const Recorder::Part part(context_.recorder, weight_done, stage.weight, total_weight);
      weight_done += stage.weight;
      report_time_left();
      stage.run(budget_.start_stage(stage.weight, context_.elapsed_s()));
    }
    const Recorder::Part retests(context_.recorder, 1, 0, 1);
    for (CollectiveStages& collectives : collectives_) {
      with_grace(
          1, [&](double limit_s) { collectives.recheck(request_.find_slow_collectives, limit_s); });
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

  // `needed_s` is for work that goes on whatever the budget.
  void report_time_left(double needed_s = 0) const {
    if (request_.method.effort.iterations) return;
    const double budget_s = budget_.most_left_s(context_.lockstep.elapsed_s());
    const double left_s = std::max(budget_s, needed_s) + soak_left_s_;
    if (left_s > 0) context_.recorder.budget_left(left_s);
  }

  [[nodiscard]] bool crosses_hosts(Endpoints endpoints) const {
    return hosts_ > 1 && endpoints != Endpoints::local;
  }

  void plan_pairs(Path path, Endpoints endpoints, std::optional<CheckPhase> phase) {
    planned_links_.push_back({{Operation::bandwidth},
                              path.backend,
                              path.memory,
                              crosses_hosts(endpoints) ? 2 : 1,
                              std::nullopt,
                              phase});
    if (!phase) planned_links_.back().ops.push_back(Operation::latency);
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
      context_.recorder.stage("measuring copies to and from each GPU");
      measure_copies(context_, request_.method, request_.largest, budget_s);
    });
    planned_links_.push_back({{Operation::host_to_device, Operation::device_to_host},
                              BackendKind::cuda,
                              MemoryKind::cuda});
    if (std::cmp_greater(context_.ranks(), hosts_)) add_links(2, path, Endpoints::local);
    if (hosts_ == 1) return;
    add_links(8, path, Endpoints::rails);
    // Most clusters have no such stage, and the later ones then get its time.
    add(1, [=, this](double budget_s) { links_in_nvlink_domains(path, budget_s); });
  }

  void add_collectives(double weight, Path path) {
    CollectiveStages& stages =
        collectives_.emplace_back(context_, path, request_.method, request_.largest);
    add(weight, [=, this, &stages](double budget_s) {
      HostSet avoided = connectivity_.hosts_to_avoid();
      avoided.merge(nvlink_connectivity_.hosts_to_avoid());
      if (!path.is_host()) stages.leave_out(avoided);
      publish_plan();
      stages.measure(budget_s);
      publish_plan();
    });
  }

  void publish_plan() const {
    std::vector<PlannedStage> plan = planned_links_;
    for (const CollectiveStages& stages : collectives_)
      std::ranges::move(stages.plan(), std::back_inserter(plan));
    // The closing looks at the links come after the collectives.
    std::ranges::stable_partition(
        plan, [](const PlannedStage& one) { return one.phase != CheckPhase::closing; });
    context_.recorder.plan(std::move(plan));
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
      const bool is_long_already = path.backend == BackendKind::nccl && !crosses_hosts(endpoints);
      if (request.sizes.empty() && !is_long_already) request.sizes = {usual_link_size(path)};
      request.method.window = request.method.window.value_or(is_long_already ? 1 : soak_window);
    }
    return request;
  }

  void with_meter(Path path, const LinksRequest& request,
                  const std::function<void(LinkMeter&)>& measure) {
    const bool is_in_domains = !request.schedule.domains.empty();
    LinkMeter meter(context_, path, request, is_in_domains ? nvlink_connectivity_ : connectivity_);
    if (path.backend == BackendKind::nccl && crosses_hosts(request.schedule.endpoints) &&
        !is_in_domains) {
      meter.greet_rails();
      // Each rank has used the NICs of its own rail, and only those.
      if (const auto route = nccl_route()) keep_nccl_route(*route);
      share_routes(context_);
    }
    measure(meter);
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
    context_.recorder.stage(path.is_host() ? "measuring links"
                            : endpoints == Endpoints::local
                                ? "measuring GPU links inside each host"
                                : "measuring GPU links between hosts, rail by rail");
    const double rails_s = has_rails(endpoints) ? budget_s / 8 : 0;
    budget_s -= 2 * rails_s;
    LinksRequest request = links_request(path, endpoints);
    request.schedule = fitted(request.schedule, budget_s);
    bool rails_meet = false;
    with_meter(path, request, [&](LinkMeter& meter) {
      // The rounds that the user asks for may be far too many, but ours are all needed.
      const double least_s = least_time_for_slots_s(meter.schedule().size());
      const double limit_s = budget_.hard_limit_s(context_.elapsed_s());
      report_time_left(request_.schedule.rounds > least_check_rounds ? limit_s : least_s);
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
      // A message to another rail may borrow any NIC of its host, a dead one too.
      rails_meet =
          has_rails(endpoints) && !path.is_host() && do_rails_meet(context_, meter, sound_hosts());
    });
    if (rails_meet) cross_rails(path, request, rails_s);
  }

  [[nodiscard]] std::vector<std::size_t> sound_hosts() const {
    return hosts_without(context_.roster, connectivity_.hosts_to_avoid());
  }

  // A fabric need not join its rails, so what is dead here keeps no host out of the collectives.
  void cross_rails(Path path, LinksRequest request, double budget_s) {
    context_.recorder.stage("measuring GPU links across rails");
    request.crosses_rails = true;
    ConnectivityProbe connectivity(context_);
    LinkMeter meter(context_, path, request, connectivity);
    measure_all_rails(context_, meter, sound_hosts(), CheckPhase::across_rails,
                      request_.find_suspects, budget_s);
    meter.dismiss();
  }

  void links_in_nvlink_domains(Path path, double budget_s) {
    const auto request = in_nvlink_domains(context_, links_request(path, Endpoints::rails));
    if (!request) return;
    context_.recorder.stage("measuring NVLink between hosts");
    with_meter(path, *request, [&](LinkMeter& meter) {
      meter.measure_schedule({std::max(budget_s, least_time_for_slots_s(meter.schedule().size()))});
      recheck(meter);
    });
  }

  void soak(LinkMeter& meter, double duration_s) {
    context_.recorder.stage("running the soak test");
    report_time_left();
    const double start_s = context_.elapsed_s();
    run_soak(context_, meter, duration_s);
    budget_.extend(context_.elapsed_s() - start_s);
    soak_left_s_ -= duration_s;
    report_time_left();
  }

  // In a sample, busy uplinks may have held back every pair of an endpoint.
  void lighten(LinkMeter& meter) {
    context_.recorder.stage("measuring a few links at a time");
    meter.start_phase(CheckPhase::light, brief_slot_s(meter.slot_s()));
    for (const Recheck& batch : plan_light_load(meter.schedule().first_round()))
      meter.recheck(batch.pairs, batch.metric);
    recheck(meter);
  }

  void load_rails(LinkMeter& meter, double budget_s) {
    context_.recorder.stage("measuring all NICs of each host at once");
    const HostSet isolated = meter.path().is_host() ? HostSet() : connectivity_.isolated_hosts();
    measure_all_rails(context_, meter, hosts_without(context_.roster, isolated),
                      CheckPhase::all_rails, request_.find_suspects, budget_s);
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
    context_.recorder.stage("measuring the switch uplinks under load");
    const bool is_required = request_.requires_rate_across;
    for (const std::vector<Pair>& pairs :
         slots_across(context_.roster, order, is_required && endpoints == Endpoints::rails))
      meter.measure_under_load(pairs, is_required ? loaded_slot_s : loaded_slot_s / 2);
  }

  void closing(Path path, Endpoints endpoints, double budget_s) {
    context_.recorder.stage(path.is_host() ? "measuring links again"
                                           : "measuring GPU links between hosts again");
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
  std::deque<CollectiveStages> collectives_;  // of each path
  ConnectivityProbe connectivity_;
  ConnectivityProbe nvlink_connectivity_;  // two hosts whose NICs are dead may still have NVLink
  std::vector<Stage> stages_;
  std::vector<PlannedStage> planned_links_;
  CheckBudget budget_;
  double soak_left_s_ = request_.soak_s.value_or(0);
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
