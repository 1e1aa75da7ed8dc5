#include "measure/links.hpp"

#include <algorithm>

#include "cli/exit_code.hpp"
#include "cli/measuring.hpp"
#include "cli/size_flags.hpp"

namespace commgauge::cli {
namespace {

class Links final : public MeasuringCommand {
 public:
  using MeasuringCommand::MeasuringCommand;

  void declare(Flags& flags) override {
    declare_schedule_flags(flags, request_.schedule);
    sizes_.declare(flags, "Bytes of the bandwidth messages (1M; less on a very slow link)");
    declare_method_flags(flags, options().method);
    declare_run_flags(flags, options(), "10, or more on a large cluster");
    declare_gpu_flags(flags, options().gpu);
  }

  void validate() override {
    require_timing(options());
    if (sizes_.given()) request_.sizes = sizes_.sizes();
    request_.method = options().method;
  }

 private:
  void plan(Job& job) override {
    path_ = choose_path(job, options().gpu);
    validate_links(job, request_, path_);
    note_if_one_host(job);
    if (job.roster.hosts().size() > 1 && request_.schedule.endpoints == Endpoints::ranks &&
        !request_.schedule.serial && job.ranks() > static_cast<int>(job.roster.hosts().size())) {
      job.recorder.note("Pairs that ran at once may have shared a NIC; --serial avoids that.");
    }
  }

  void measure(Job& job) override {
    job.recorder.stage("links");
    Crew crew(job, strided_groups(job.ranks(), job.ranks(), 1), path_);
    {
      LinkMeter meter(job, crew, request_);
      const auto slots = static_cast<double>(meter.schedule().size());
      LinksBudget budget{std::clamp(10.0, 0.1 * slots, slots), std::nullopt};
      if (const auto given = options().budget_s) budget = {0.9 * *given, *given + 1};
      meter.measure_schedule(budget);
    }
    crew.dismiss();
  }

  [[nodiscard]] int conclude(const Results& results) const override {
    const int code = MeasuringCommand::conclude(results);
    const auto skipped = std::ranges::count(results.records, Status::skipped, &Record::status);
    if (code != exit_ok || skipped == 0) return code;
    say(fmt::format("the budget ran out with {} pairs to go; raise --budget or use --rounds",
                    skipped));
    return exit_no_answer;
  }

  SizeFlags sizes_;
  LinksRequest request_;
  Path path_;
};

}  // namespace

std::unique_ptr<Command> links_command(const CommandLine& line) {
  return std::make_unique<Links>(line);
}

}  // namespace commgauge::cli
