// The measurement of one task by the ranks that run it: verifying, warming up and collecting
// samples.
#pragma once

#include <optional>
#include <vector>

#include "measure/engine/sampling.hpp"
#include "measure/engine/verification.hpp"

namespace commgauge {

// A trial's result, in a form that can be sent as bytes.
struct Outcome {
  Task task;
  bool verified = false;
  std::optional<Corruption> corruption;
  std::optional<Summary> time_us;
  std::optional<Summary> own_time_us;  // of this rank's pair, where several run in step
  std::optional<std::array<double, 3>> tail_us;
  std::uint64_t iterations = 0;
  int batches = 0;
  int passes = 0;
  StopReason stopped = StopReason::unfinished;
};

Record record_of(const Outcome& outcome, const Roster& roster);

// All ranks of its SyncGroup make the same calls, and get the same answers.
class Trial {
 public:
  // `guess_s` is how long a step may take, for the watchdog.
  Trial(const TrialContext& where, const Task& task, const Effort& effort, double guess_s);

  // One step, neither verified nor kept. It sets step_s().
  void probe();
  // Steps whose data is verified, one at a time.
  void verify(int steps);
  // Runs until the caches and connections are warm, and step_s() is known.
  void warm_up(double batch_s);
  // One visit: these batches are timed, and the data that they leave is verified.
  void sample(const std::vector<std::size_t>& steps);
  // Visits again and again until it can stop or `budget_s` is spent; at least once. After
  // `enough_s`, it settles for an interval that one stray batch on each side cannot widen.
  Outcome sample_until(double budget_s, std::optional<double> enough_s = std::nullopt);

  [[nodiscard]] const Task& task() const { return task_; }
  [[nodiscard]] const Progress& progress() const { return progress_; }
  [[nodiscard]] double step_s() const { return progress_.step_s; }
  [[nodiscard]] bool is_corrupt() const { return progress_.corrupt; }

  // The rank of the job that spent longest in the timed steps.
  [[nodiscard]] int slowest_rank() const;
  // Local. The tail costs a sort, so an unfinished outcome has none.
  [[nodiscard]] Outcome outcome(StopReason stopped) const;

 private:
  struct Times {
    std::vector<double> batches_s;  // the slowest rank's, for one step
    std::vector<double> steps_s;    // if timed singly
    std::vector<double> own_batches_s;
    double own_s = 0;
  };

  void step(bool checked);
  Times run(const Burst& burst, bool checked);
  Times agree_on_times(const Burst& burst, std::vector<double> seconds, double wall_s);

  TrialContext where_;
  Task task_;
  Effort effort_;
  Progress progress_;
  double wall_step_s_ = 0;  // by this rank's clock, which is the one that the watchdog goes by
  std::vector<double> singles_us_;
  std::vector<double> own_samples_us_;
  double own_total_s_ = 0;
  bool has_run_ = false;
  bool verified_ = false;
  std::optional<Corruption> corruption_;
};

}  // namespace commgauge
