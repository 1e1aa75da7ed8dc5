#pragma once

#include <iosfwd>

#include "commgauge/training.hpp"
#include "report/columns.hpp"

namespace commgauge {

struct StepPart {
  std::string name;
  double time_us = 0;
  std::string remark;
};

// Compute, each group that communicates, and the bubble.
std::vector<StepPart> parts_of(const StepTime& step);

std::string describe_total(const StepTime& step);
// What a fault or another network changes.
std::vector<std::string> describe_what_ifs(const StepTime& step);
// Those, and then the layout, the source of the times and the overlap.
std::vector<std::string> describe_step(const StepTime& step);
// With a heading.
std::vector<Row> costliest_operations(const StepTime& step);

// Where the time goes, and what was assumed.
void print_breakdown(std::ostream& out, const StepTime& step, bool is_verbose);
void print_step(std::ostream& out, const StepTime& step, const std::vector<std::string>& warnings,
                bool is_verbose);
void write_step_csv(std::ostream& out, const Workload& workload, const StepTime& step);
// `warnings` are those of the step's inputs, and then its own.
void write_step_json(std::ostream& out, const StepTime& step,
                     const std::vector<std::string>& warnings);

}  // namespace commgauge
