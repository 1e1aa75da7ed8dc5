#include <fmt/ranges.h>

#include <atomic>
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
    flags.input_options(
        input_options_, "--",
        "The operation that was measured. If every input says, print only this operation");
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
    input_options_.on_op_taken = [this] { was_op_needed_ = true; };
    Results results = read_inputs(inputs_, input_options_);
    if (out_ || output_.format == Format::json) remove_input_folders(results, out_.has_value());
    if (out_) out_->save(results);
    if (input_options_.op) narrow(*input_options_.op, results);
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
  // Where --op was needed to read a log, it was not meant to hide the others.
  void narrow(Operation op, Results& results) const {
    if (!was_op_needed_) return keep_only(op, results);
    if (std::ranges::all_of(results.records, [&](const Record& one) { return one.op == op; }))
      return;
    say(fmt::format(
        "--op names the operation of the inputs that give none, so all operations are shown. "
        "To see only {0}, save them with --out all.json, and run show all.json --op {0}",
        name_of(op)));
  }

  std::vector<std::string> inputs_;
  InputOptions input_options_;
  OutputOptions output_;
  std::optional<OutputFile> out_;
  int tp_ = 1;
  bool is_summary_ = false;
  std::atomic<bool> was_op_needed_ = false;
};

}  // namespace

std::unique_ptr<Command> show_command() { return std::make_unique<Show>(); }

}  // namespace commgauge::cli
