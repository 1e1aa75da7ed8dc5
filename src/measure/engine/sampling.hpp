// How much each visit to a measurement times, and when the visits stop. Every reported time goes by
// these rules. They are pure, so ranks that agree on the progress agree on the rest.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "commgauge/record.hpp"
#include "results/statistics.hpp"

namespace commgauge {

// A longer step gets no lead-in. On a slow link, a shaper's saved credit can be worth 20 ms.
inline constexpr double longest_led_step_s = 1;

// The user's say in how a task is sampled.
struct Effort {
  std::optional<std::uint64_t> iterations;  // timed steps, in place of the stopping rule
  std::optional<std::uint64_t> warmups;
  int checks = 1;     // verified steps before timing; 0 turns all verification off
  bool soak = false;  // verify every step, and go on until the budget is spent
};

// How far a measurement has come.
struct Progress {
  std::vector<double> samples_us;  // one for each batch
  std::uint64_t iterations = 0;
  int passes = 0;
  bool corrupt = false;
  double step_s = 0;
  double overhead_s = 0;       // what the last visit took beyond its steps
  std::size_t most_steps = 1;  // in one batch

  // The steps of a batch that takes about this long.
  [[nodiscard]] std::size_t steps_for(double seconds) const;
  // What a visit would take that brings the batches to nine. With fewer, their interval reaches
  // from the fastest to the slowest.
  [[nodiscard]] double steadying_s() const;
  // What the cheapest possible visit would take.
  [[nodiscard]] double shortest_visit_s() const { return overhead_s + step_s; }
};

// How long a batch should take if a whole visit may take `visit_s`.
double batch_seconds(double visit_s);

// The steps of each batch of the next visit, which aims to take no longer than `visit_s`.
std::vector<std::size_t> plan_visit(const Progress& progress, const Effort& effort, double visit_s);

// The passes that a measurement needs if each follows the last at once.
int least_passes_in_a_row(const Progress& progress);

// Why there is to be no further visit, if so.
std::optional<StopReason> reason_to_stop(const Progress& progress, const Effort& effort,
                                         int least_passes,
                                         double left_s = std::numeric_limits<double>::infinity());

// Gives the record its time, and how sure that is, from the summary of its samples.
void set_times(Record& record, const Summary& time_us);

// As many digits as a record keeps of a time.
double rounded_time(double time_us);

}  // namespace commgauge
