// What the measuring commands share: their common flags, and the life of an MPI job.
#pragma once

#include <atomic>
#include <filesystem>

#include "cli/commands.hpp"
#include "cli/local_launch.hpp"
#include "cli/run_log.hpp"
#include "measure/gpu_choice.hpp"
#include "measure/method.hpp"
#include "measure/schedule.hpp"
#include "mpi/launch.hpp"

namespace commgauge::cli {

struct RunOptions {
  OutputOptions output;
  std::optional<std::filesystem::path> out;
  double timeout_s = 60;
  std::optional<double> budget_s;
  std::optional<int> ranks;
  int launches = 1;
  bool thread_multiple = false;
  bool quiet = false;
  GpuRequest gpu;
  Method method;
};

void declare_run_flags(Flags& flags, RunOptions& options, const std::string& default_budget,
                       Format last = Format::osu);
void declare_gpu_flags(Flags& flags, GpuRequest& gpu);
void declare_count_flags(Flags& flags, Method& method);
void declare_method_flags(Flags& flags, Method& method);
void declare_schedule_flags(Flags& flags, ScheduleOptions& schedule);
void validate_run_flags(const RunOptions& options);
// For operations between ranks, which not every back end can time in every way.
void require_timing(const RunOptions& options);

void note_if_one_host(Job& job);

// Runs `step` on rank 0, and throws its InputError on every rank.
template <class Step>
void on_first_rank(const Job& job, Step step) {
  std::string problem;
  try {
    if (job.rank() == 0) step();
  } catch (const InputError& error) {
    problem = error.what();
  }
  problem = job.control.broadcast(problem);
  if (!problem.empty()) throw InputError(problem);
}

class MeasuringCommand : public Command {
 public:
  explicit MeasuringCommand(CommandLine line) : line_(std::move(line)) {}

  int run() final;

 protected:
  RunOptions& options() { return options_; }
  [[nodiscard]] const RunOptions& options() const { return options_; }
  RunLog& log() { return log_.value(); }

  // How to launch if the user did not.
  [[nodiscard]] virtual LocalLaunch local_launch() const;
  // The result file's name if there is no --out. Rank 0 calls it.
  [[nodiscard]] virtual std::optional<std::filesystem::path> default_out() const { return {}; }
  // The communicator of the ranks that take part, or nothing on a rank that does not.
  virtual std::optional<mpi::Communicator> gather_ranks(const mpi::Communicator& world,
                                                        Watchdog& /*watchdog*/,
                                                        const mpi::Launch& /*launch*/) {
    return world.duplicate();
  }
  // Runs on rank 0 before anything is measured. It may throw InputError.
  virtual void prepare() {}
  // Checks the request against the job. InputError and Unavailable must be thrown on every rank.
  virtual void plan(Job& job) = 0;
  virtual void measure(Job& job) = 0;
  // Prints the results, which may be incomplete, and gives the exit code. Rank 0 calls it.
  [[nodiscard]] virtual int conclude(const Results& results) const;
  // Then, if they were saved. It must not throw InputError.
  virtual void accompany(const Results& /*results*/, const std::filesystem::path& /*file*/) const {}

 private:
  int launch_repeatedly(const LocalLaunch& local);
  int run_rank(const mpi::Launch& launch);
  int run_job(const mpi::Launch& launch, Watchdog& watchdog, bool has_threads);
  void require_right_launch(const mpi::Launch& launch, int world_size) const;
  void start(Job& job, bool has_threads);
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
