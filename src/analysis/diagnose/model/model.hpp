// The model of one metric of a matrix, and what is read off it.
#pragma once

#include "analysis/diagnose/faults/matrix_diagnosis.hpp"
#include "analysis/diagnose/model/layout.hpp"

namespace commgauge {

// It is fitted as it is made. The steps below then each explain some flows, once.
struct FabricModel {
  FabricModel(MatrixDiagnosis& its_diagnosis, const Flows& its_flows,
              const FabricLayout* by_latency);

  MatrixDiagnosis& diagnosis;
  const Flows& flows;
  FabricLayout layout;
  Capacities nics;
  std::vector<bool> explained;  // by flow
  std::vector<bool> is_blamed;  // by node: it has a fault, or lies behind one

  [[nodiscard]] Symptom slowness() const {
    return flows.metric == Metric::latency ? Symptom::latency : Symptom::slow;
  }
  [[nodiscard]] const PartLayout& layout_of(Node node) const {
    return layout.parts[flows.part_of[node]];
  }
  // Whether a flow to a sound neighbour on its leaf shows that the NIC itself is slow.
  [[nodiscard]] bool is_slow_inside_its_leaf(Node node) const;

  // Adds a fault with these figures, as speeds, and counts its flows as explained.
  Fault& blame(FindingKind kind, const Nodes& nodes, Direction direction,
               const FlowIndices& evidence, double measured, double expected);
  // Asks for a few of these flows to be measured again alone, the earlier ones first, unless enough
  // have been. Returns whether that has happened.
  bool confirm(FlowIndices evidence) const;
  void retest(Node src, Node dst, int retests) const;
};

// Runs the four below in turn. Returns the shortfall from which one more slow pair would be found.
double explain_flows(FabricModel& model);
void blame_slow_uplinks(FabricModel& model);
void blame_slow_nics(FabricModel& model);
void blame_slow_parts(FabricModel& model);
double blame_slow_paths(FabricModel& model);

// Says which NICs have not shown the standard. Returns whether retests go on until all have.
bool cover_unproven_nics(const FabricModel& model);
Sensitivity sensitivity_of(const FabricModel& model, double pair_gap, bool retests_until_proven);

}  // namespace commgauge
