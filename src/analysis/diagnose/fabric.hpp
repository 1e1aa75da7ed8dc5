// What the model shows of a fabric, beside its faults: its leaves, its tiers and their rates.
#pragma once

#include "analysis/diagnose/model/model.hpp"

namespace commgauge {

// Gives the diagnosis the model's leaves, in place of any earlier ones.
void note_leaves(const FabricModel& model);
std::vector<Tier> tiers_of(const FabricModel& model);
// Once the faults are known.
void describe_fabric(const FabricModel& model);
// Adds the leaves and the warnings to the whole diagnosis.
void publish_fabric(const MatrixDiagnosis& diagnosis);

}  // namespace commgauge
