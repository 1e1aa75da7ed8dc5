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
// Sentences on the layout, overlap and the what-ifs.
std::vector<std::string> describe_step(const StepTime& step);
// With a heading.
std::vector<Row> costliest_operations(const StepTime& step);

void print_step(std::ostream& out, const StepTime& step);
void write_step_csv(std::ostream& out, const Workload& workload, const StepTime& step);
// `warnings` are those of the step's inputs, and then its own.
void write_step_json(std::ostream& out, const StepTime& step,
                     const std::vector<std::string>& warnings);

}  // namespace commgauge
