// The model of one metric of a matrix, and what is read off it.
#pragma once

#include "analysis/diagnose/faults/matrix_diagnosis.hpp"
#include "analysis/diagnose/model/layout.hpp"

namespace commgauge {

// It is fitted as it is made. The steps below then each explain some flows, once.
struct FabricModel {
  FabricModel(MatrixDiagnosis& its_diagnosis, const Flows& its_flows, const Layout* by_latency);

  MatrixDiagnosis& diagnosis;
  const Flows& flows;
  Layout layout;
  Capacities nics;
  std::vector<bool> explained;         // by flow
  std::vector<bool> is_blamed;  // by node: it has a fault, or lies behind one

  [[nodiscard]] Symptom slowness() const { return flows.metric == Metric::latency ? Symptom::latency : Symptom::slow; }
  [[nodiscard]] const PartLayout& layout_of(Node node) const { return layout.parts[flows.part_of[node]]; }
  // Whether a flow to a sound neighbour on its leaf shows that the NIC itself is slow.
  [[nodiscard]] bool is_slow_inside_its_leaf(Node node) const;

  // Adds a fault with these figures, as speeds, and counts its flows as explained.
  Fault& blame(FindingKind kind, const Nodes& nodes, Direction direction, const FlowIndices& evidence, double measured, double expected);
  // Asks for a few of these flows to be measured again alone, the earlier ones first, unless enough
  // have been. Returns whether that has happened.
  bool confirm(FlowIndices evidence) const;
  void retest(Node src, Node dst, int retests) const;
};

// In the order in which they run.
void blame_slow_uplinks(FabricModel& model);
void blame_slow_nics(FabricModel& model);
void blame_slow_parts(FabricModel& model);
// Returns the shortfall from which one more slow pair would have been found.
double blame_slow_paths(FabricModel& model);

// What flows between leaves are expected to reach.
struct Expected {
  FlowIndex flow = 0;
  float speed = 0;
};
void blame_flapping(FabricModel& model, const std::vector<Expected>& expected, double limit);

}  // namespace commgauge
