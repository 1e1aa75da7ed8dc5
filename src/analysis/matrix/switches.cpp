#include "analysis/matrix/switches.hpp"

#include <algorithm>
#include <map>

namespace commgauge {
namespace {

// One switch, whose standard is set by the nodes above the widest gap in the speeds, if that is as
// wide as a fault and they are all that fast to each other.
Switches above_widest_gap(const Graph& graph) {
  std::vector<double> speeds;
  for (const Edge& edge : graph.edges) speeds.push_back(edge.first);
  std::ranges::sort(speeds);
  double gap = 0;
  double floor = 0;
  for (std::size_t i = 1; i < speeds.size(); ++i) {
    if (speeds[i] - speeds[i - 1] > gap)
      std::tie(gap, floor) = std::pair{speeds[i] - speeds[i - 1], speeds[i]};
  }
  Switches switches = one_switch(graph);
  std::vector<bool> fast(graph.size());
  for (const Edge& edge : graph.edges) {
    if (edge.first >= floor) fast[edge.src] = fast[edge.dst] = true;
  }
  const bool closed = std::ranges::all_of(graph.edges, [&](const Edge& edge) {
    return edge.first >= floor || !fast[edge.src] || !fast[edge.dst];
  });
  const auto count = static_cast<std::size_t>(std::ranges::count(fast, true));
  if (gap > graph.limits.host && closed && (count >= 3 || 2 * count >= graph.size()))
    switches.sound = fast;
  return switches;
}

// Empty if it leaves out a host. A rail that it does not list lies on its host's switch.
std::vector<const std::string*> names_in(const Topology& topology, const Graph& graph,
                                         const LinkMatrix& matrix) {
  std::vector<const std::string*> names;
  for (const std::size_t endpoint : graph.endpoints) {
    names.push_back(leaf_in(topology, matrix, endpoint));
    if (names.back() == nullptr) return {};
  }
  return names;
}

Switches regrouped(const Graph& graph, const Switches& learnt,
                   const std::vector<std::size_t>& labels) {
  Switches given = one_switch(graph);
  given.number(labels);
  given.sound = learnt.sound;
  given.learnt = learnt.learnt;
  given.given = true;
  return given;
}

// Whether the pairs that are fast, and those that should be, are for the most part not the same.
bool disagree(const Graph& graph, const Switches& learnt, const Switches& given) {
  std::size_t in_learnt = 0;
  std::size_t in_given = 0;
  std::size_t in_both = 0;
  for (const Edge& edge : graph.edges) {
    if (!learnt.sound[edge.src] || !learnt.sound[edge.dst]) continue;
    in_learnt += learnt.joins(edge) ? 1U : 0U;
    in_given += given.joins(edge) ? 1U : 0U;
    in_both += learnt.joins(edge) && given.joins(edge) ? 1U : 0U;
  }
  return learnt.count() > 1 && 5 * in_both < 4 * std::min(in_learnt, in_given);
}

// A leaf lies in the pod of most of its nodes. Only two pods of several leaves show a third tier.
void find_pods(const Graph& graph, Switches& leaves) {
  if (leaves.count() < 4 || graph.local) return;
  const Switches above = learn_above(graph, leaves);
  std::vector<std::size_t> pods;
  std::map<std::size_t, std::size_t> sound_leaves;
  for (const std::vector<Node>& members : leaves.members) {
    std::map<std::size_t, std::size_t> votes;
    for (const Node node : members)
      votes[above.of[node]] += above.members[above.of[node]].size() > 1 ? 2U : 1U;
    pods.push_back(
        std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first);
    if (!std::ranges::all_of(members, [&](Node node) -> bool { return above.guessed[node]; })) {
      ++sound_leaves[pods.back()];
    } else if (leaves.sparse) {
      pods.back() = above.count() + pods.size();
    }
  }
  if (std::ranges::count_if(sound_leaves, [](const auto& pod) { return pod.second > 1; }) > 1)
    leaves.pods = std::move(pods);
}

}  // namespace

void Switches::number(const std::vector<std::size_t>& labels) {
  std::map<std::size_t, std::size_t> index_of;
  members.clear();
  of.resize(labels.size());
  for (Node node = 0; node < labels.size(); ++node) {
    const auto [entry, is_new] = index_of.try_emplace(labels[node], index_of.size());
    if (is_new) members.emplace_back();
    of[node] = entry->second;
    members[entry->second].push_back(node);
  }
}

Switches one_switch(const Graph& graph) {
  const std::vector none(graph.size(), false);
  Switches switches{.sound = std::vector(graph.size(), true),
                    .guessed = none,
                    .unsure = none,
                    .stray = none,
                    .sparse = is_sparse(graph)};
  switches.number(std::vector<std::size_t>(graph.size()));
  switches.learnt = switches.of;
  return switches;
}

const std::string* leaf_in(const Topology& topology, const LinkMatrix& matrix,
                           std::size_t endpoint) {
  const std::string_view host = matrix.hosts[endpoint].view();
  const std::string* const own = switch_of(topology, host, matrix.rail_of(endpoint));
  if (own == nullptr) return switch_of(topology, host);
  // A host that is listed a few times, but not once for each rail, lies on other networks too.
  std::size_t last = endpoint;
  while (last + 1 < matrix.hosts.size() && matrix.hosts[last + 1] == matrix.hosts[endpoint]) ++last;
  const bool is_short = switch_of(topology, host, ":1") != nullptr &&
                        switch_of(topology, host, ":0") != nullptr &&
                        switch_of(topology, host, matrix.rail_of(last)) == nullptr;
  return is_short ? switch_of(topology, host) : own;
}

Switches settle_by_latency(const Graph& graph, Switches learnt, const Switches& by_latency) {
  if (learnt.given || learnt.count() < 2 || by_latency.count() < 2) return learnt;
  if (learnt.of == by_latency.of) {
    learnt.given = true;
    return learnt;
  }
  const auto parts_mates = [&](const Edge& edge) {
    return by_latency.joins(edge) && !learnt.joins(edge) && learnt.sound[edge.src] &&
           learnt.sound[edge.dst] && !learnt.guessed[edge.src] && !learnt.guessed[edge.dst];
  };
  if (graph.local || learnt.sparse || std::ranges::count(by_latency.guessed, true) > 0 ||
      std::ranges::any_of(graph.edges, parts_mates))
    return learnt;
  Switches settled = regrouped(graph, learnt, by_latency.of);
  settled.overrules_topology = learnt.overrules_topology;
  find_pods(graph, settled);
  return settled;
}

void borrow_leaves(const LinkMatrix& matrix,
                   const std::vector<std::pair<const Graph*, Switches*>>& rails) {
  if (rails.size() < 3) return;
  const auto unsound = [](const auto& rail) {
    return std::ranges::count(rail.second->sound, false);
  };
  const auto model = std::ranges::min(rails, {}, [&](const auto& rail) {
    return std::pair{rail.second->count() < 2, unsound(rail)};
  });
  const Switches leaves = *model.second;
  const auto host_of_end = [&](std::size_t endpoint) { return matrix.hosts[endpoint]; };
  const auto fits = [&](const auto& rail) {
    return std::ranges::equal(rail.first->endpoints, model.first->endpoints, {}, host_of_end,
                              host_of_end) &&
           !disagree(*rail.first, *rail.second, leaves);
  };
  const auto confirms = [&](const auto& rail) { return rail.second->count() > 1 && fits(rail); };
  if (leaves.count() < 2 || 4 * std::ranges::count_if(rails, confirms) < 3 * std::ssize(rails) - 3)
    return;
  for (const auto& rail : rails) {
    Switches& own = *rail.second;
    const bool is_damaged = unsound(rail) >= unsound(model) + 2;
    if (own.given || !is_damaged || !fits(rail)) continue;
    Switches borrowed = leaves;
    borrowed.names.clear();
    borrowed.learnt = own.learnt;
    borrowed.overrules_topology = own.overrules_topology;
    borrowed.is_borrowed = true;
    for (Node node = 0; node < own.sound.size(); ++node)
      borrowed.sound[node] = own.sound[node] && (!own.guessed[node] || leaves.guessed[node]);
    if (std::ranges::count(borrowed.sound, true) >= 2) own = std::move(borrowed);
  }
}

Switches find_switches(const Graph& graph, const LinkMatrix& matrix, const Topology& topology,
                       bool expects_loners) {
  if (graph.scheduled) return above_widest_gap(graph);
  Switches switches = learn_switches(graph, expects_loners);
  const auto names =
      graph.local ? std::vector<const std::string*>() : names_in(topology, graph, matrix);
  if (!names.empty()) {
    std::map<std::string_view, std::size_t> label_of;
    std::vector<std::size_t> labels;
    labels.reserve(names.size());
    for (const std::string* name : names)
      labels.push_back(label_of.try_emplace(*name, label_of.size()).first->second);
    Switches given = regrouped(graph, switches, labels);
    for (const std::vector<Node>& members : given.members)
      given.names.push_back(*names[members[0]]);
    // Slurm's topology is often that of one rail, or of another network.
    switches.overrules_topology =
        !matrix.rail_of(graph.endpoints[0]).empty() && disagree(graph, switches, given);
    if (!switches.overrules_topology) switches = std::move(given);
  }
  find_pods(graph, switches);
  return switches;
}

}  // namespace commgauge
