#include "measure/runs/links.hpp"

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/flags/size_flags.hpp"
#include "cli/measuring/measuring.hpp"
#include "cli/output/exit_code.hpp"
#include "results/text.hpp"

namespace commgauge::cli {
namespace {

// Of the budget, on top of what the network gets.
constexpr double nvlink_share = 0.25;

class Links final : public MeasuringCommand {
 public:
  using MeasuringCommand::MeasuringCommand;

  void declare(Flags& flags) override {
    declare_schedule_flags(flags, request_.schedule);
    sizes_.declare(flags,
                   "Message sizes for the bandwidth test (1M; with NCCL 64M, or 1G on NVLink)");
    declare_method_flags(flags, options().method);
    declare_run_flags(flags, options(), "10, or more on a large cluster");
    declare_gpu_flags(flags, options());
  }

  void validate() override {
    require_timing(options());
    if (sizes_.given()) request_.sizes = sizes_.sizes();
    request_.method = options().method;
    keep_rails_apart(request_.schedule);
    options().judges_links = true;
  }

 private:
  void plan(RankContext& context) override {
    path_ = choose_path(context, options().gpu);
    validate_links(context, request_, path_);
    note_if_one_host(context);
    if (context.roster.hosts().size() > 1 && request_.schedule.endpoints == Endpoints::ranks &&
        !request_.schedule.serial &&
        context.ranks() > static_cast<int>(context.roster.hosts().size())) {
      context.recorder.note(
          "Pairs that were measured at the same time may have shared a NIC. Use --serial to "
          "measure one pair at a time.");
    }
  }

  void measure(RankContext& context) override {
    request_.is_brisk = !options().budget_s;
    // NCCL needs other communicators for the pairs that may use NVLink.
    const Roster& roster = context.roster;
    const bool has_local_pairs =
        path_.backend == BackendKind::nccl && request_.schedule.endpoints == Endpoints::ranks &&
        roster.hosts().size() > 1 && std::cmp_greater(roster.ranks(), roster.hosts().size());
    shares_planned_ = has_local_pairs ? 1 + nvlink_share : 1;
    context.recorder.stage("measuring links");
    measure_pairs(context, request_, 1);
    if (has_local_pairs) {
      context.recorder.stage("measuring GPU links inside each host");
      LinksRequest local = request_;
      local.schedule.endpoints = Endpoints::local;
      measure_pairs(context, local, nvlink_share);
    }
    if (const auto joined = in_nvlink_domains(context, request_)) {
      shares_planned_ += nvlink_share;  // NCCL shows these pairs only once it has started
      context.recorder.stage("measuring NVLink between hosts");
      measure_pairs(context, *joined, nvlink_share);
    }
  }

  void measure_pairs(RankContext& context, const LinksRequest& request, double share) {
    const Recorder::Part part(context.recorder, shares_done_, share, shares_planned_);
    if (const auto given = options().budget_s; given && !request.method.effort.iterations)
      context.recorder.budget_left(*given * (shares_planned_ - shares_done_));
    shares_done_ += share;
    ConnectivityProbe connectivity(context);
    LinkMeter meter(context, path_, request, connectivity);
    const auto slots = static_cast<double>(meter.schedule().size());
    LinksBudget budget{std::clamp(10 * share, 0.1 * slots, slots), std::nullopt};
    if (const auto given = options().budget_s) budget = {0.9 * *given * share, *given * share + 1};
    meter.measure_schedule(budget);
    meter.dismiss();
  }

  [[nodiscard]] int conclude(const Results& results) const override {
    const int code = MeasuringCommand::conclude(results);
    const auto skipped = std::ranges::count(results.records, Status::skipped, &Record::status);
    if (code != exit_ok || skipped == 0) return code;
    say(
        fmt::format("the time budget ran out with {} still to measure; raise --budget, or measure "
                    "fewer pairs with --rounds",
                    count_of(static_cast<std::size_t>(skipped), "pair")));
    return exit_no_answer;
  }

  SizeFlags sizes_;
  LinksRequest request_;
  Path path_;
  double shares_planned_ = 1;
  double shares_done_ = 0;
};

}  // namespace

std::unique_ptr<Command> links_command(const CommandLine& line) {
  return std::make_unique<Links>(line);
}

}  // namespace commgauge::cli
