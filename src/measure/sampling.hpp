// How much each visit to a trial measures, and when the visits stop.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "measure/trial.hpp"

namespace commgauge {

// How long a batch should take if a whole visit may take `visit_s`.
double batch_seconds(double visit_s);

// `steps` as evenly as possible over the batches of one burst.
std::vector<std::size_t> split_into_batches(std::size_t steps);

// The batches of the next visit, which aims to take no longer than `visit_s`.
std::vector<std::size_t> plan_visit(const Trial& trial, const Effort& effort, double visit_s);

// What the cheapest possible visit would take.
double shortest_visit_s(const Trial& trial);

// Why the trial needs no more visits, if it does not.
std::optional<StopReason> reason_to_stop(const Trial& trial, const Effort& effort,
                                         int least_passes);

// Visits one trial again and again until it can stop or `budget_s` is spent; at least once.
Outcome sample_until(Trial& trial, const Site& site, const Effort& effort, double budget_s);

}  // namespace commgauge
