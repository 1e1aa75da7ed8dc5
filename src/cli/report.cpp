#include "report/html/report.hpp"

#include <deque>

#include "cli/commands.hpp"
#include "cli/flags/diagnose_flags.hpp"
#include "cli/output/exit_code.hpp"
#include "formats/redaction.hpp"

#include "formats/text/harmless.hpp"
#include "results/text.hpp"
#include "words/history/overtaken_runs.hpp"

namespace commgauge::cli {
namespace {

class Report final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.inputs(inputs_);
    flags.output_file("--out", "The page to write", OutputKind::page, out_);
    flags.toggle("--merge",
                 "Treat the inputs as one set of results, instead of showing them side by side",
                 merge_);
    flags.unit(output_);
    flags.input_options(input_options_);
    verdict_.declare(flags);
  }

  void validate() override {
    if (!out_) throw InputError("give --out FILE, such as report.html");
  }

  int run() override {
    verdict_.prepare(output_.unit);
    std::deque<Results> results;
    std::vector<html::Dataset> datasets;
    RateUnit unit = output_.unit;
    const std::vector<std::string> names = short_paths(inputs_);
    const auto add = [&](const std::vector<std::string>& inputs, const std::string& name) {
      Results& own = results.emplace_back(read_inputs(inputs, input_options_));
      remove_input_folders(own);
      if (results.size() == 1) unit = output_.unit_for(own);
      datasets.push_back(
          {name, own, describe(verdict_.assess_for_page(own), unit), verdict_.has_criteria()});
    };
    if (merge_ || inputs_.size() > html::most_datasets) {
      if (!merge_)
        say(fmt::format("a page can tell only {} inputs apart, so these are treated as one set",
                        html::most_datasets));
      add(inputs_, list_some(names, 2));
    } else {
      for (std::size_t i = 0; i < inputs_.size(); ++i) add({inputs_[i]}, names[i]);
    }
    out_.value().save(html::results_page(datasets, unit));
    static_cast<void>(verdict_.conclude(datasets.back().diagnosis));
    say("report saved in " + out_.value().path().string());
    return exit_ok;
  }

 private:
  std::vector<std::string> inputs_;
  InputOptions input_options_;
  DiagnoseFlags verdict_;
  std::optional<OutputFile> out_;
  OutputOptions output_;
  bool merge_ = false;
};

}  // namespace

std::unique_ptr<Command> report_command() { return std::make_unique<Report>(); }

}  // namespace commgauge::cli
