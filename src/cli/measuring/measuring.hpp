// What the measuring commands share: their common flags, and the life of a job.
#pragma once

#include <atomic>
#include <filesystem>

#include "cli/flags/flags.hpp"
#include "cli/measuring/local_launch.hpp"
#include "cli/measuring/run_log.hpp"
#include "cli/output/progress.hpp"

#include "measure/coordination/membership.hpp"
#include "measure/engine/method.hpp"
#include "measure/engine/paths/paths.hpp"
#include "measure/job/schedule.hpp"

namespace commgauge::cli {

struct RunOptions {
  OutputOptions output;
  std::optional<std::filesystem::path> out;
  bool has_no_file = false;  // --out -
  double timeout_s = 60;
  std::optional<double> budget_s;
  std::optional<int> ranks;
  int launches = 1;
  bool thread_multiple = false;
  bool quiet = false;
  std::filesystem::path sysfs = "/sys";
  std::optional<BackendKind> library;  // that is to join the ranks
  std::optional<int> port;
  bool judges_links = false;
  std::optional<std::string> node_name;
  GpuRequest gpu;
  Method method;
};

void declare_run_flags(Flags& flags, RunOptions& options, const std::string& default_budget,
                       Format last = Format::osu, std::span<const Format> more = {});
void declare_gpu_flags(Flags& flags, RunOptions& options);
inline constexpr const char* usual_window_help =
    "Messages in flight at once in a bandwidth test (64, or fewer if memory is short)";
void declare_count_flags(Flags& flags, Method& method, const char* window_help = usual_window_help);
void declare_method_flags(Flags& flags, Method& method,
                          const char* window_help = usual_window_help);
void declare_schedule_flags(Flags& flags, ScheduleOptions& schedule);
void settle_run_flags(RunOptions& options);
// The launcher that counts, given the flags, and the library that joins its ranks.
std::optional<Launcher> launcher_for(const RunOptions& options);
BackendKind library_for(const RunOptions& options);
// For operations between ranks, which not every back end can time in every way.
void require_timing(const RunOptions& options);

// UCX spreads a large message over two NICs, unless it is told otherwise before MPI starts.
void keep_rails_apart(const ScheduleOptions& schedule);

void note_if_one_host(RankContext& context);

// Runs `step` on rank 0, and throws its InputError on every rank.
template <class Step>
void on_first_rank(const RankContext& context, Step step) {
  std::string problem;
  try {
    if (context.rank() == 0) step();
  } catch (const InputError& error) {
    problem = error.what();
  }
  context.control.broadcast(problem);
  if (!problem.empty()) throw InputError(problem);
}

class MeasuringCommand : public Command {
 public:
  explicit MeasuringCommand(CommandLine line) : line_(std::move(line)) {}

  int run() final;
  [[nodiscard]] bool has_ranks() const final { return true; }

 protected:
  RunOptions& options() { return options_; }
  [[nodiscard]] const RunOptions& options() const { return options_; }
  RunLog& log() { return log_.value(); }

  // On the rank that speaks. It may be called before all is known, and then again.
  void open_log(Provenance run);

  // How to launch if the user did not.
  [[nodiscard]] virtual LocalLaunch local_launch() const;
  // The result file's name if there is no --out. Rank 0 calls it.
  [[nodiscard]] virtual std::optional<std::filesystem::path> default_out() const { return {}; }
  // The ranks that take part, or null on a rank that does not.
  virtual std::unique_ptr<Control> gather_ranks(const Control& world,
                                                const Membership& /*membership*/,
                                                Watchdog& /*watchdog*/,
                                                const Launcher& /*launch*/) {
    return world.split(0, 0);
  }
  // Runs on the rank that speaks, once the run has begun and its log is open.
  virtual void begin(const std::vector<std::string>& /*hosts*/) const {}
  // Adds to what rank 0 keeps of the run.
  virtual void complete(Provenance& /*run*/) const {}
  // Runs on rank 0 before anything is measured. It may throw InputError.
  virtual void prepare() {}
  // Checks the request against the job. InputError and Unavailable must be thrown on every rank.
  virtual void plan(RankContext& context) = 0;
  virtual void measure(RankContext& context) = 0;
  // Prints the results, which may be incomplete, and gives the exit code. Rank 0 calls it.
  [[nodiscard]] virtual int conclude(const Results& results) const;
  // Then, if they were saved. It must not throw InputError.
  virtual void accompany(const Results& /*results*/, const OutputFile& /*file*/) const {}

 private:
  int launch_repeatedly(const LocalLaunch& local);
  int run_rank(const Launcher& launch);
  // On the rank that speaks.
  void show_progress(std::optional<ProgressDisplay>& display, Watchdog& watchdog) const;
  [[nodiscard]] std::unique_ptr<Membership> membership_for(const Launcher& launch) const;
  // Gives no exit code on a rank that has no part in the run.
  std::optional<int> run_job(const Launcher& launch, Watchdog& watchdog,
                             const Membership& membership, const Control& world,
                             std::optional<ProgressDisplay>& display);
  void require_right_launch(const Launcher& launch, int world_size) const;
  void start(RankContext& context);
  [[nodiscard]] std::optional<OutputFile> result_file() const;
  int finish(const std::optional<Ending>& early_end);
  int end_early(const Ending& ending);

  CommandLine line_;
  RunOptions options_;
  bool is_one_of_several_ = false;  // launches, whose parent prints
  std::optional<RunLog> log_;
  std::mutex finishing_;
  std::atomic<int> agreed_code_ = -1;
};

}  // namespace commgauge::cli
