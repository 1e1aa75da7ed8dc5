#include <iostream>

#include "cli/commands.hpp"
#include "cli/flags/cost_flags.hpp"
#include "cli/output/exit_code.hpp"
#include "commgauge/formats.hpp"
#include "commgauge/training.hpp"

namespace commgauge::cli {
namespace {

class Show final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.inputs(inputs_);
    flags.input_options(input_options_);
    flags.output(output_, Format::busbw);
    flags.value("--tp", "N", "For --format busbw: the ranks of a tensor-parallel group (1)",
                [&](const std::string& text) { tp_ = parse_count(text, 1); });
    flags.value("--out", "FILE", "Also save everything as one result file",
                [&](const std::string& path) { out_ = path; });
  }

  int run() override {
    const Results results = read_inputs(inputs_, input_options_);
    if (out_) save_result_file(*out_, results);
    if (output_.format != Format::table && !is_complete(results)) {
      say("these results are incomplete: a run did not finish");
    }
    if (output_.format == Format::busbw) {
      const CostModel model(results);
      std::vector<std::string> warnings = model.warnings();
      write_bus_table(std::cout, bus_table_of(model, tp_, warnings));
      warn(warnings);
      warn_of_faults(results);
    } else {
      print_results(results, output_);
    }
    flush_output();
    return exit_ok;
  }

 private:
  std::vector<std::string> inputs_;
  InputOptions input_options_;
  OutputOptions output_;
  std::optional<std::string> out_;
  int tp_ = 1;
};

}  // namespace

std::unique_ptr<Command> show_command() { return std::make_unique<Show>(); }

}  // namespace commgauge::cli
