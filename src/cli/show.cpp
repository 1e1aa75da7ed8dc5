#include "cli/commands.hpp"
#include "cli/exit_code.hpp"
#include "commgauge/formats.hpp"

namespace commgauge::cli {
namespace {

class Show final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.inputs(inputs_);
    flags.input_options(input_options_);
    flags.output(output_, Format::osu);
    flags.value("--out", "FILE", "Also save everything as one result file",
                [&](const std::string& path) { out_ = path; });
  }

  int run() override {
    const Results results = read_inputs(inputs_, input_options_);
    if (out_) save_result_file(*out_, results);
    if (output_.format != Format::table && !is_complete(results)) {
      say("these results are incomplete: a run did not finish");
    }
    print_results(results, output_);
    flush_output();
    return exit_ok;
  }

 private:
  std::vector<std::string> inputs_;
  InputOptions input_options_;
  OutputOptions output_;
  std::optional<std::string> out_;
};

}  // namespace

std::unique_ptr<Command> show_command() { return std::make_unique<Show>(); }

}  // namespace commgauge::cli
