// `step --replay` and `plan --replay`.
#include "measure/runs/replay.hpp"

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/flags/plan_flags.hpp"
#include "cli/flags/step_flags.hpp"
#include "cli/measuring/measuring.hpp"
#include "cli/output/exit_code.hpp"
#include "report/tables.hpp"

namespace commgauge::cli {
namespace {

class Replay final : public MeasuringCommand {
 public:
  Replay(const CommandLine& line, std::unique_ptr<JobFlags> job)
      : MeasuringCommand(line), job_(std::move(job)) {}

  void declare(Flags& flags) override {
    job_->declare(flags);
    declare_run_flags(flags, options(), "10; one step always runs", Format::json);
    flags.value("-n,--iters", "N", "Run exactly N steps (up to 5)",
                [&](const std::string& text) { request_.steps = parse_count(text, 1); });
    declare_gpu_flags(flags, options());
  }

  void validate() override {
    job_->validate();
    if (job_->asks_what_if()) {
      throw InputError(
          "a replay uses the real network and does not overlap communication with computation. "
          "Leave out --network-scale, --fault, --slow-nic and the overlap flags");
    }
    if (options().launches > 1)
      throw InputError("--launches does not work with --replay. Give -n N to run more steps");
    // Under plain srun, --backend gloo only says how the ranks meet.
    if (options().gpu.backend != BackendKind::gloo)
      job_->costs.options.backend = options().gpu.backend;
    job_->costs.options.memory = options().gpu.memory;
    request_.budget_s = options().budget_s.value_or(10);
  }

 private:
  [[nodiscard]] LocalLaunch local_launch() const override {
    return {options().ranks ? options().ranks : job_->gpus, options().gpu.demands_gpu()};
  }

  void take_the_job_as_it_is(const Roster& roster) {
    const auto per_host = static_cast<int>(roster.ranks_by_host()[0].size());
    for (const std::vector<int>& local : roster.ranks_by_host()) {
      if (std::ssize(local) != per_host)
        throw InputError("a replay needs the same number of ranks on every host");
    }
    if (job_->gpus.value_or(roster.ranks()) != roster.ranks() ||
        std::min(job_->gpus_per_server.value_or(per_host), roster.ranks()) != per_host) {
      throw InputError(fmt::format(
          "{} ranks were launched, {} on each host, which does not match --gpus or "
          "--gpus-per-server. Leave out those flags, or launch as many ranks as they ask for",
          roster.ranks(), per_host));
    }
    job_->gpus = roster.ranks();
    job_->gpus_per_server = per_host;
  }

  void adopt_library(BackendKind own) {
    const BackendKind priced = prediction_.backend.value_or(own);
    if (priced == own || !is_host_library(priced)) return;
    prediction_.backend = own;
    if (job_->costs.inputs.empty()) return;
    warn({fmt::format(
        "The prediction is based on measurements with {}, but the replay runs with {}.",
        title_of(priced), title_of(own))});
  }

  void plan(RankContext& context) override {
    // Only the first rank needs to see the files.
    std::vector<GpuRequest> gpu{options().gpu};
    std::vector<JobLayout> layout(1);
    on_first_rank(context, [&] {
      take_the_job_as_it_is(context.roster);
      prediction_ = job_->predict();
      layout[0] = prediction_.time.layout;
      request_.work = work_of(prediction_.workload);
      gpu[0].backend = prediction_.backend;
      adopt_library(host_path_of(context).backend);
      gpu[0].memory =
          prediction_.memory == MemoryKind::cuda_staged ? MemoryKind::cuda : prediction_.memory;
    });
    context.control.broadcast(gpu);
    context.control.broadcast(layout);
    context.control.broadcast(request_.work);
    request_.layout = layout[0];
    request_.path = choose_path(context, gpu[0]);
    validate_replay(context, request_);
    note_if_one_host(context);
  }

  void measure(RankContext& context) override { measured_us_ = run_replay(context, request_); }

  [[nodiscard]] int conclude(const Results& results) const override {
    StepPrediction prediction = prediction_;
    if (measured_us_ > 0) prediction.time.measured_us = measured_us_;
    job_->print(prediction, options().output);
    for (const Record& record : results.records) {
      if (record.status != Status::corrupt) continue;
      say(fmt::format("{}: {}", name_of(record.op), remark_on(record)));
      return exit_fault;
    }
    return prediction.time.measured_us ? exit_ok : exit_no_answer;
  }

  std::unique_ptr<JobFlags> job_;
  StepPrediction prediction_;
  ReplayRequest request_;
  std::atomic<double> measured_us_ = 0;
};

}  // namespace

std::unique_ptr<Command> step_replay_command(const CommandLine& line) {
  return std::make_unique<Replay>(line, std::make_unique<StepFlags>());
}

std::unique_ptr<Command> plan_replay_command(const CommandLine& line) {
  return std::make_unique<Replay>(line, std::make_unique<PlanFlags>());
}

}  // namespace commgauge::cli
