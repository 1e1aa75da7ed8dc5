#include <iostream>

#include "cli/commands.hpp"
#include "cli/flags/diagnose_flags.hpp"
#include "formats/copied_runs.hpp"
#include "formats/text/harmless.hpp"
#include "report/comparison.hpp"
#include "report/coverage.hpp"
#include "report/html/report.hpp"
#include "words/comparison/comparison_words.hpp"

namespace commgauge::cli {
namespace {

class Compare final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.input("BASELINE",
                "The results from before the change: a result file, a log, or a folder of them",
                inputs_[0]);
    flags.input("CANDIDATE", "The results from after the change", inputs_[1]);
    flags.value("--threshold", "PERCENT",
                "Ignore changes smaller than this, given as 5%, 5 or 0.05 (5%)",
                [&](const std::string& text) { options_.threshold = parse_share(text); });
    flags.output_file("--report", "Also write the comparison as an HTML page", OutputKind::page,
                      report_);
    flags.output(output_);
    flags.input_options(input_options_);
  }

  int run() override {
    const Results baseline = read_side(inputs_[0]);
    const Results candidate = read_side(inputs_[1]);
    const ComparisonFacts facts = comparison_facts(baseline, candidate, options_.threshold);
    const Comparison comparison = describe_comparison(facts);
    const RateUnit unit = output_.unit_for(baseline);
    if (output_.format == Format::json) {
      write_comparison_json(std::cout, comparison);
    } else if (output_.format == Format::csv) {
      write_comparison_csv(std::cout, comparison);
      say(fmt::format("verdict: {}. {}", name_of(comparison.verdict), comparison.basis));
      print_coverage(std::cerr, comparison.coverage, 5);
    } else {
      print_comparison(std::cout, facts, unit, output_.is_verbose);
    }
    flush_output();
    if (output_.format != Format::table) warn(comparison.warnings);
    if (report_) {
      const std::vector<std::string> names = short_paths({inputs_[0], inputs_[1]});
      const DiagnoseOptions wording{.unit = unit};
      report_->save(html::comparison_page(comparison,
                                          {{"before", baseline, diagnose(baseline, wording)},
                                           {"after", candidate, diagnose(candidate, wording)}},
                                          fmt::format("{} compared with {}", names[1], names[0]),
                                          options_.threshold, unit));
    }
    return exit_code_of(comparison.verdict);
  }

 private:
  [[nodiscard]] Results read_side(const std::string& input) const {
    Results results = read_inputs({input}, input_options_);
    count_copies_once(results);
    return results;
  }

  std::array<std::string, 2> inputs_;
  InputOptions input_options_;
  OutputOptions output_;
  CompareOptions options_;
  std::optional<OutputFile> report_;
};

}  // namespace

std::unique_ptr<Command> compare_command() { return std::make_unique<Compare>(); }

}  // namespace commgauge::cli
