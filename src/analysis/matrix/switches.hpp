// Which nodes of a graph share a switch.
#pragma once

#include <vector>

#include "analysis/matrix/graph.hpp"
#include "commgauge/topology.hpp"

namespace commgauge {

struct Switches {
  std::vector<std::size_t> of;             // by node
  std::vector<std::vector<Node>> members;  // by switch
  // Nodes that are as fast to their neighbours as most are. Only these set the standard.
  std::vector<bool> sound;
  // Nodes too slow to show their switch, and those of them that may have one to themselves.
  std::vector<bool> guessed;
  std::vector<bool> stray;
  std::vector<std::size_t> learnt;  // like `of`, whatever the topology says
  bool given = false;
  bool has_doubtful_loners = false;  // hosts that are taken to have a switch each, and may be slow

  [[nodiscard]] std::size_t count() const { return members.size(); }
  [[nodiscard]] bool joins(const Edge& edge) const { return of[edge.src] == of[edge.dst]; }
};

Switches one_switch(const Graph& graph);

// Groups the nodes that are fast to each other. Names play no part.
Switches learn_switches(const Graph& graph);

// The user's topology if there is one, and otherwise what can be learnt.
Switches find_switches(const Graph& graph, const LinkMatrix& matrix, const Topology& topology);

}  // namespace commgauge
