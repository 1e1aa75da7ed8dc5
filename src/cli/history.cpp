#include <iostream>
#include <mutex>

#include <malloc.h>
#include "cli/commands.hpp"
#include "cli/flags/diagnose_flags.hpp"
#include "formats/copied_runs.hpp"
#include "formats/run_series.hpp"
#include "formats/text/harmless.hpp"
#include "report/coverage.hpp"
#include "report/history.hpp"
#include "report/html/report.hpp"
#include "report/prometheus.hpp"
#include "results/copies.hpp"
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

void drop_copies(std::vector<RunDigest>& runs, const std::vector<FingerprintedRun>& prints,
                 std::vector<Coverage>& unread) {
  const std::vector<std::optional<std::size_t>> originals = find_originals(prints);
  std::vector<RunDigest> kept;
  std::set<std::pair<std::string, std::string>> copies;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (const auto original = originals[i]) {
      copies.emplace(prints[i].name, prints[*original].name);
    } else {
      kept.push_back(std::move(runs[i]));
    }
  }
  runs = std::move(kept);
  for (const auto& [copy, original] : copies) unread.push_back(coverage_of_copy(copy, original));
}

class HistoryCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.inputs(inputs_);
    flags.value("--threshold", "PERCENT",
                "Ignore changes smaller than this, given as 5%, 5 or 0.05 (5%)",
                [&](const std::string& text) { options_.threshold = parse_share(text); });
    flags.value("--last", "N", "Use only the latest N runs", [&](const std::string& text) {
      options_.last = parse_count<std::size_t>(text, 1);
    });
    declare_since_flag(flags, options_.since_s);
    flags.output_file("--report",
                      "Also write an HTML page, with charts of each result and each host over time",
                      OutputKind::page, report_);
    flags.output(output_, Format::json, std::array{Format::prometheus});
    flags.input_options(input_options_);
    verdict_.declare_criteria(flags);
  }

  int run() override {
    verdict_.prepare(output_.unit);
    keep_freed_memory();
    std::vector<RunDigest> runs;
    std::vector<FingerprintedRun> prints;
    std::mutex mutex;
    std::vector<Coverage> unread =
        read_runs(inputs_, input_options_, [&](const RunStamp& stamp, const Results& run) {
          RunDigest digest = digest_of(stamp, run, verdict_.options());
          FingerprintedRun print{run.provenance.empty() ? "" : file_of(run.provenance[0]),
                                 fingerprints_of(run)};
          const std::scoped_lock lock(mutex);
          prints.push_back(std::move(print));
          runs.push_back(std::move(digest));
        });
    drop_copies(runs, prints, unread);
    History history = history_of(std::move(runs), std::move(unread), options_);
    print(history);
    flush_output();
    if (report_) save_page(*report_, history);
    return exit_code_of(history.verdict);
  }

 private:
  [[nodiscard]] RateUnit unit_for(const History& history) const {
    return output_.unit_for(typical_rate_GBps(history));
  }

  void save_page(const OutputFile& file, History& history) const {
    std::vector<std::string*> names;
    for (RunStamp& run : history.runs) names.push_back(&run.name);
    for (RunStamp& run : history.before_since) names.push_back(&run.name);
    shorten_paths(names);
    file.save(
        html::history_page(history, "history of " + short_path(inputs_[0]), unit_for(history)));
  }

  void print(const History& history) const {
    if (output_.format == Format::table)
      return print_history(std::cout, history, unit_for(history), output_.is_verbose);
    if (output_.format == Format::json) return write_history_json(std::cout, history);
    if (output_.format == Format::csv) write_history_csv(std::cout, history);
    if (output_.format == Format::prometheus) write_prometheus(std::cout, history);
    say(fmt::format("verdict: {}. {}", name_of(history.verdict), describe_basis(history)));
    print_coverage(std::cerr, describe_coverage(history, unit_for(history)), 5);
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
