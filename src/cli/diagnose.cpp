#include <malloc.h>

#include <iostream>

#include "cli/commands.hpp"
#include "cli/flags/diagnose_flags.hpp"
#include "commgauge/formats.hpp"
#include "formats/text/harmless.hpp"
#include "report/html/report.hpp"
#include "report/summary.hpp"
#include "report/verdict.hpp"
#include "results/text.hpp"
#include "words/history/overtaken_runs.hpp"

namespace commgauge::cli {
namespace {

// Left to itself, glibc moves ever larger lists onto a heap that seldom shrinks, which adds 12 MiB
// to the peak of a million pairs.
void return_freed_lists() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 128 << 10);
#endif
}

class Diagnose final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.inputs(inputs_);
    flags.input_options(input_options_);
    flags.output(output_, Format::json, diagnosis_formats);
    flags.output_file("--report", "Also write an HTML page", OutputKind::page, report_);
    verdict_.declare(flags);
    verdict_.declare_runs(flags);
  }

  int run() override {
    return_freed_lists();
    verdict_.prepare(output_.unit);
    const RecentRuns recent = report_
                                  ? verdict_.assess_for_page(read_inputs(inputs_, input_options_))
                                  : verdict_.assess_inputs(inputs_, input_options_);
    const Results& results = recent.results;
    const RateUnit unit = output_.unit_for(results);
    const Diagnosis diagnosis = describe(recent, unit);
    if (output_.format == Format::json) {
      std::cout << "{\n" << diagnosis_json_members(diagnosis) << "\n}\n";
    } else if (output_.format == Format::csv) {
      print_findings_csv(diagnosis);
    } else if (!print_for_operators(output_.format, "diagnose", diagnosis, results)) {
      print_summary(std::cout, results, diagnosis, {unit, output_.detail(), most_findings});
    }
    flush_output();
    if (report_) {
      report_->save(html::results_page(
          {{list_some(short_paths(inputs_), 2), results, diagnosis, true}}, unit));
      say("report saved in " + report_->path().string());
    }
    return verdict_.conclude(diagnosis);
  }

 private:
  std::vector<std::string> inputs_;
  InputOptions input_options_;
  OutputOptions output_;
  DiagnoseFlags verdict_;
  std::optional<OutputFile> report_;
};

}  // namespace

std::unique_ptr<Command> diagnose_command() { return std::make_unique<Diagnose>(); }

}  // namespace commgauge::cli
