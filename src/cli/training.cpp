// `step` and `plan`. With --replay they measure, and replay.cpp takes them.
#include "cli/commands.hpp"
#include "cli/flags/plan_flags.hpp"
#include "cli/flags/step_flags.hpp"

namespace commgauge::cli {
namespace {

class TrainingCommand final : public Command {
 public:
  explicit TrainingCommand(std::unique_ptr<JobFlags> job) : job_(std::move(job)) {}

  void declare(Flags& flags) override {
    flags.output(output_);
    flags.path(job_->costs.options.backend, job_->costs.options.memory);
    job_->declare(flags);
  }

  void validate() override {
    if (job_->replay)
      throw InputError(
          "--replay runs real communication, and this commgauge was built without MPI or Gloo");
    job_->validate();
  }

  int run() override {
    const int code = job_->run(output_);
    flush_output();
    return code;
  }

 private:
  std::unique_ptr<JobFlags> job_;
  OutputOptions output_;
};

}  // namespace

std::unique_ptr<Command> step_command() {
  return std::make_unique<TrainingCommand>(std::make_unique<StepFlags>());
}

std::unique_ptr<Command> plan_command() {
  return std::make_unique<TrainingCommand>(std::make_unique<PlanFlags>());
}

}  // namespace commgauge::cli
