#include <iostream>
#include <mutex>

#include <malloc.h>
#include "cli/commands.hpp"
#include "cli/flags/diagnose_flags.hpp"
#include "formats/run_series.hpp"
#include "formats/text/harmless.hpp"
#include "report/coverage.hpp"
#include "report/history.hpp"
#include "report/html/report.hpp"
#include "report/prometheus.hpp"
#include "words/history/history_words.hpp"

namespace commgauge::cli {
namespace {

// Each run needs what the last one freed, and getting that from the kernel anew takes a sixth of
// the time.
void keep_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
#endif
}

class HistoryCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.inputs(inputs_);
    flags.value("--threshold", "PERCENT", "The smallest change that matters: 5%, 5 or 0.05 (5%)",
                [&](const std::string& text) { options_.threshold = parse_share(text); });
    flags.value("--last", "N", "Only the latest N runs", [&](const std::string& text) {
      options_.last = parse_count<std::size_t>(text, 1);
    });
    flags.value("--since", "DATE", "Only the runs from then on, as in 2026-01-05 (UTC)",
                [&](const std::string& text) {
                  options_.since_s = seconds_of(text);
                  if (!options_.since_s)
                    throw InputError(fmt::format("'{}' is not a date such as 2026-01-05", text));
                });
    flags.output_file("--report", "Also write the trends and a map of the hosts as an HTML page",
                      OutputKind::page, report_);
    flags.output(output_, Format::json, std::array{Format::prometheus});
    flags.input_options(input_options_);
    verdict_.declare_criteria(flags);
  }

  int run() override {
    verdict_.prepare(output_.unit);
    keep_freed_memory();
    std::vector<RunDigest> runs;
    std::mutex mutex;
    std::vector<Coverage> unread =
        read_runs(inputs_, input_options_, [&](const RunStamp& stamp, const Results& run) {
          RunDigest digest = digest_of(stamp, run, verdict_.options());
          const std::scoped_lock lock(mutex);
          runs.push_back(std::move(digest));
        });
    History history = history_of(std::move(runs), std::move(unread), options_);
    print(history);
    flush_output();
    if (report_) save_page(*report_, history);
    return exit_code_of(history.verdict);
  }

 private:
  void save_page(const OutputFile& file, History& history) const {
    std::vector<std::string*> names;
    for (RunStamp& run : history.runs) names.push_back(&run.name);
    shorten_paths(names);
    file.save(html::history_page(history, "history of " + short_path(inputs_[0]), output_.unit));
  }

  void print(const History& history) const {
    if (output_.format == Format::table) return print_history(std::cout, history);
    if (output_.format == Format::json) return write_history_json(std::cout, history);
    if (output_.format == Format::csv) write_history_csv(std::cout, history);
    if (output_.format == Format::prometheus) write_prometheus(std::cout, history);
    say(fmt::format("verdict: {}. {}", name_of(history.verdict), describe_basis(history)));
    print_coverage(std::cerr, describe_coverage(history), 5);
  }

  std::vector<std::string> inputs_;
  InputOptions input_options_;
  OutputOptions output_;
  HistoryOptions options_;
  DiagnoseFlags verdict_;
  std::optional<OutputFile> report_;
};

}  // namespace

std::unique_ptr<Command> history_command() { return std::make_unique<HistoryCommand>(); }

}  // namespace commgauge::cli
