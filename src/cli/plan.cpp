#include "cli/commands.hpp"
#include "cli/flags/plan_flags.hpp"

namespace commgauge::cli {
namespace {

class PlanCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.output(output_);
    flags.path(plan_.costs.options.backend, plan_.costs.options.memory);
    plan_.declare(flags);
  }

  void validate() override {
    if (plan_.replay) throw InputError("--replay needs a build with MPI or Gloo");
    plan_.validate();
  }

  int run() override {
    const int code = plan_.scores() ? plan_.score(output_.format) : plan_.plan(output_.format);
    flush_output();
    return code;
  }

 private:
  PlanFlags plan_;
  OutputOptions output_;
};

}  // namespace

std::unique_ptr<Command> plan_command() { return std::make_unique<PlanCommand>(); }

}  // namespace commgauge::cli
