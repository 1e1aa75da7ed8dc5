#include "report/html/report.hpp"

#include <deque>

#include "cli/commands.hpp"
#include "cli/flags/diagnose_flags.hpp"
#include "cli/output/exit_code.hpp"
#include "formats/redaction.hpp"
#include "formats/run_shelf.hpp"
#include "formats/text/harmless.hpp"
#include "results/text.hpp"
#include "words/history/overtaken_runs.hpp"

namespace commgauge::cli {
namespace {

// A page may be sent on, so the runs that it names have no private folders.
Diagnosis diagnose_latest(const Results& results, const DiagnoseOptions& options) {
  if (results.provenance.size() < 2) return diagnose(results, options);
  Results copy = results;
  std::vector<std::string*> paths;
  for (Provenance& launch : copy.provenance) paths.push_back(&launch.source.path);
  shorten_paths(paths);
  return describe(recent_runs(shelve(std::move(copy)), options), options.unit);
}

class Report final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.inputs(inputs_);
    flags.output_file("--out", "The page to write", OutputKind::page, out_);
    flags.toggle("--merge", "Take the inputs as one set, instead of laying them over each other",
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
    const DiagnoseOptions& options = verdict_.options();
    std::deque<Results> results;
    std::vector<html::Dataset> datasets;
    const std::vector<std::string> names = short_paths(inputs_);
    const auto add = [&](const std::vector<std::string>& inputs, const std::string& name) {
      Results& own = results.emplace_back(read_inputs(inputs, input_options_));
      remove_input_folders(own);
      datasets.push_back({name, own, diagnose_latest(own, options),
                          options.expected_GBps || options.expected_across_GBps ||
                              options.tolerance || options.strict || !options.topology.empty()});
    };
    if (merge_ || inputs_.size() > html::most_datasets) {
      if (!merge_)
        say(fmt::format("more than {} inputs are taken as one set", html::most_datasets));
      add(inputs_, list_some(names, 2));
    } else {
      for (std::size_t i = 0; i < inputs_.size(); ++i) add({inputs_[i]}, names[i]);
    }
    out_.value().save(html::results_page(datasets, output_.unit));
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
