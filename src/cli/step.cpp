#include "cli/commands.hpp"
#include "cli/flags/step_flags.hpp"
#include "cli/output/exit_code.hpp"

namespace commgauge::cli {
namespace {

class Step final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.output(output_);
    flags.path(step_.costs.options.backend, step_.costs.options.memory);
    step_.declare(flags);
  }

  void validate() override {
    if (step_.replay) throw InputError("--replay needs a build with MPI or Gloo");
    step_.validate();
  }

  int run() override {
    step_.print(step_.predict(), output_.format);
    flush_output();
    return exit_ok;
  }

 private:
  StepFlags step_;
  OutputOptions output_;
};

}  // namespace

std::unique_ptr<Command> step_command() { return std::make_unique<Step>(); }

}  // namespace commgauge::cli
