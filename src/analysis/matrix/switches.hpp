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
  std::vector<bool> unsure;  // guessed, and no faster to that switch than to the next
  std::vector<bool> stray;
  std::vector<std::size_t> learnt;  // like `of`, whatever the topology says
  std::vector<std::string> names;   // by switch, if the topology gives them
  std::vector<std::size_t> pods;    // by switch, if there is a third tier
  bool sparse = false;              // a learnt switch may be only a part of a real one
  bool given = false;
  bool overrules_topology = false;
  bool is_borrowed = false;         // from another rail
  bool loners_may_be_slow = false;  // hosts that are taken to have a switch each, and may be slow

  [[nodiscard]] std::size_t count() const { return members.size(); }
  [[nodiscard]] bool joins(const Edge& edge) const { return of[edge.src] == of[edge.dst]; }
  [[nodiscard]] bool leaves_its_pod(const Edge& edge) const {
    return !pods.empty() && pods[of[edge.src]] != pods[of[edge.dst]];
  }
  // Sets `of` and `members` from a label for each node.
  void number(const std::vector<std::size_t>& labels);
};

Switches one_switch(const Graph& graph);

// Groups the nodes that are fast to each other. Names play no part. Many nodes that are as slow to
// all as pairs across switches are have a switch each, if it `expects_loners`, and else are slow.
Switches learn_switches(const Graph& graph, bool expects_loners = true);

// The same, from the pairs between those leaves.
Switches learn_above(const Graph& graph, const Switches& leaves);

// That of its rail, or else of its host. Null if neither is listed.
const std::string* leaf_in(const Topology& topology, const LinkMatrix& matrix,
                           std::size_t endpoint);

// A fault in bandwidth leaves latency alone. If that parts the hosts as bandwidth does, or more
// finely, its parts are real switches.
Switches settle_by_latency(const Graph& graph, Switches learnt, const Switches& by_latency);

// Faults hide leaves. Where the rails group the hosts alike, one that has several slow nodes takes
// the leaves and pods of the soundest.
void borrow_leaves(const LinkMatrix& matrix,
                   const std::vector<std::pair<const Graph*, Switches*>>& rails);

// The user's topology if there is one, and otherwise what can be learnt.
Switches find_switches(const Graph& graph, const LinkMatrix& matrix, const Topology& topology,
                       bool expects_loners = true);

}  // namespace commgauge
