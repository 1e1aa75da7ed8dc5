#include <fmt/ranges.h>

#include <iostream>
#include <set>

#include "cli/commands.hpp"
#include "cli/flags/cost_flags.hpp"
#include "cli/output/exit_code.hpp"
#include "commgauge/formats.hpp"
#include "commgauge/training.hpp"
#include "formats/redaction.hpp"
#include "report/inputs.hpp"
#include "report/tables.hpp"
#include "results/text.hpp"
#include "words/prediction/warnings.hpp"

namespace commgauge::cli {
namespace {

void keep_only(Operation op, Results& results) {
  const auto is_other = [&](const Record& record) { return record.op != op; };
  if (!results.records.empty() && std::ranges::all_of(results.records, is_other)) {
    std::set<std::string_view> present;
    for (const Record& record : results.records) present.insert(name_of(record.op));
    throw InputError(fmt::format("--op: these results have no {}; they have {}", name_of(op),
                                 fmt::join(present, ", ")));
  }
  const std::size_t all = results.records.size();
  if (std::erase_if(results.records, is_other) == 0) return;
  say(fmt::format("showing only {}: {} of {}", name_of(op), results.records.size(),
                  count_of(all, "row")));
}

class Show final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.inputs(inputs_);
    flags.input_options(input_options_, "--",
                        "Print only this operation. A log that names none is taken to be of it");
    flags.output(output_, Format::busbw);
    flags.value("--tp", "N", "For --format busbw: the ranks of a tensor-parallel group (1)",
                [&](const std::string& text) { tp_ = parse_count(text, 1); });
    flags.toggle("--summary", "Print only one line for each file", is_summary_);
    flags.output_file("--out", "Also save everything as one result file", OutputKind::results,
                      out_);
  }

  void validate() override {
    if (is_summary_ && output_.format != Format::table)
      throw InputError("--summary is a table; leave out --format");
  }

  int run() override {
    // A result file is printed whole, but a new one may be sent on.
    input_options_.redacts_result_files = out_.has_value();
    Results results = read_inputs(inputs_, input_options_);
    if (out_ || output_.format == Format::json) remove_input_folders(results, out_.has_value());
    if (out_) out_->save(results);
    if (input_options_.op) keep_only(*input_options_.op, results);
    const RateUnit unit = output_.unit_for(results);
    if (output_.format != Format::table && !is_complete(results)) {
      say("these results are incomplete: a run did not finish");
    }
    if (is_summary_) {
      const std::vector<Row> rows = input_rows(results, unit);
      if (rows.size() == 2)
        print_columns(std::cout, rows, input_alignment);
      else
        print_heading(std::cout, results, unit);
    } else if (output_.format == Format::busbw) {
      const auto [table, warnings] = bus_table_of(CostModel(results), tp_);
      write_bus_table(std::cout, table);
      warn(describe_warnings(warnings));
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
  std::optional<OutputFile> out_;
  int tp_ = 1;
  bool is_summary_ = false;
};

}  // namespace

std::unique_ptr<Command> show_command() { return std::make_unique<Show>(); }

}  // namespace commgauge::cli
