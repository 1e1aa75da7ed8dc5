// The measurement of one task by one team: verifying, warming up and collecting samples.
#pragma once

#include <optional>
#include <vector>

#include "commgauge/statistics.hpp"
#include "measure/job.hpp"

namespace commgauge {

// The user's say in how a task is sampled.
struct Effort {
  std::optional<std::uint64_t> iterations;  // timed steps, in place of the stopping rule
  std::optional<std::uint64_t> warmups;
  int checks = 1;     // verified steps before timing; 0 turns all verification off
  bool soak = false;  // verify every step, and go on until the budget is spent
};

struct Corruption {
  Mismatch mismatch;  // as `receiver` saw it, with its source as a rank of the job
  int receiver = 0;   // the lowest rank with wrong data
  int last_receiver = 0;
};

// A trial's result, in a form that can be sent as bytes.
struct Outcome {
  Task task;
  bool verified = false;
  std::optional<Corruption> corruption;
  std::optional<Summary> time_us;
  std::optional<std::array<double, 3>> tail_us;
  std::uint64_t iterations = 0;
  int batches = 0;
  int passes = 0;
  StopReason stopped = StopReason::unfinished;
};

inline constexpr double wanted_precision = 0.02;

// From the times of batches, in microseconds.
void set_times(Record& record, const Summary& time);

Record record_of(const Outcome& outcome, const Roster& roster);

// Where trials run.
struct Site {
  Job& job;
  Engine& engine;
  Team team;
  const std::vector<int>& members;  // the job's rank for each rank of the engine's communicator

  // The same on every member of the team.
  [[nodiscard]] double elapsed_s() const { return team.max(job.lockstep.elapsed_s()); }
};

// All members of the team make the same calls, and get the same answers.
class Trial {
 public:
  // `guess_s` is how long a step may take, for the watchdog.
  Trial(const Site& site, const Task& task, const Effort& effort, double guess_s);

  // One step, neither verified nor kept. It sets step_s().
  void probe();
  // Steps whose data is verified, one at a time.
  void verify(int steps);
  // Runs until the caches and connections are warm, and step_s() is known.
  void warm_up(double batch_s);
  // One visit: these batches are timed, and the data that they leave is verified.
  void sample(const std::vector<std::size_t>& steps);

  [[nodiscard]] const Task& task() const { return task_; }
  [[nodiscard]] double step_s() const { return step_s_; }
  // What the last visit took beyond its steps.
  [[nodiscard]] double overhead_s() const { return overhead_s_; }
  [[nodiscard]] std::size_t steps_for(double seconds) const;
  [[nodiscard]] int passes() const { return passes_; }
  [[nodiscard]] std::uint64_t iterations() const { return iterations_; }
  [[nodiscard]] bool is_corrupt() const { return corruption_.has_value(); }
  [[nodiscard]] bool is_precise() const;

  // The rank of the job that spent longest in the timed steps.
  [[nodiscard]] int slowest_rank() const;
  // Local. The tail costs a sort, so an unfinished outcome has none.
  [[nodiscard]] Outcome outcome(StopReason stopped) const;

 private:
  struct Times {
    std::vector<double> batches_s;  // the slowest rank's, for one step
    std::vector<double> steps_s;    // if timed singly
    double own_s = 0;
  };

  Times run(const Burst& burst, bool checked);
  Times agree_on_times(const Burst& burst, std::vector<double> seconds, double wall_s);
  void agree_on(const std::optional<Mismatch>& mismatch);
  [[nodiscard]] double to_microseconds(double step_s) const;

  Site site_;
  Task task_;
  Effort effort_;
  double step_s_;
  double wall_step_s_ = 0;  // by this rank's clock, which is the one that the watchdog goes by
  double overhead_s_ = 0;
  std::vector<double> samples_us_;
  std::vector<double> singles_us_;
  double own_total_s_ = 0;
  std::uint64_t iterations_ = 0;
  int passes_ = 0;
  bool verified_ = false;
  std::optional<Corruption> corruption_;
};

}  // namespace commgauge
