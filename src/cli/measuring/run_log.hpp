// Rank 0's account of a run: it passes on its progress, and keeps the result file up to date.
#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <utility>

#include "cli/measuring/result_keeper.hpp"
#include "commgauge/results.hpp"
#include "measure/coordination/hang_notes.hpp"
#include "measure/job/recorder.hpp"

namespace commgauge::cli {

// The watchdog's thread may call close() at any time.
class RunLog final : public Recorder {
 public:
  struct Options {
    bool quiet = false;
    bool prints_stages = false;
    bool print_notes = false;  // on standard error; a table shows them itself
  };

  explicit RunLog(Options options) : options_(options) {}

  // Until this is called, on rank 0 alone, nothing is printed or kept.
  void enable() { enabled_ = true; }
  // Writes the file, with what is known of the run so far. Throws InputError if it cannot. Only the
  // first call asks for its name.
  void open(Provenance run, const std::function<std::optional<OutputFile>()>& name);

  void plan(std::vector<PlannedStage> stages) override;
  void stage(const std::string& name) override;
  void progress(const std::string& detail) override;
  void budget_left(double seconds) override;
  void caution(const std::string& text) override;
  void note(const std::string& text) override;
  void routes(std::vector<std::vector<Route>> by_rank) override;
  void soak(Soak so_far) override;
  void attempt(std::vector<Attempt> attempts) override;
  void revise(std::vector<Record> records) override;
  void commit(std::vector<Record> records) override;

  void add_disturbances(std::vector<RankInfo> by_rank);
  template <class Reader>
  auto read(Reader reader) {
    const std::scoped_lock lock(mutex_);
    return reader(std::as_const(results_));
  }

  struct Closed {
    const Results& results;
    std::optional<OutputFile> saved;
    bool save_failed;
  };
  // Marks how the run ended, and saves. Only the first call after open() gets the results.
  std::optional<Closed> close(const std::optional<Ending>& early_end);

 private:
  using Clock = std::chrono::steady_clock;

  void share_done(double share) override;
  void replace_unfinished(std::vector<Record> records);
  void record_attempts(const Ending& ending);
  void save();
  void save_if_due();

  Options options_;
  bool enabled_ = false;
  std::mutex mutex_;
  bool open_ = false;
  Results results_{.provenance = {{}}};
  std::size_t committed_ = 0;
  std::size_t corrupt_ = 0;
  std::vector<Attempt> attempts_;
  std::optional<ResultKeeper> file_;
  bool save_failed_ = false;
  Clock::time_point started_ = Clock::now();
  Clock::time_point next_save_;
};

}  // namespace commgauge::cli
