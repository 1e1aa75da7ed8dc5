// Hosts and rails that are slow to nearly all of their peers.
#include <algorithm>
#include <set>

#include "analysis/diagnose/slowness/search.hpp"
#include "commgauge/statistics.hpp"

namespace commgauge {
namespace {

struct Slowness {
  double shortfall = 0;
  std::vector<EdgeIndex> edges;  // those that show it
  std::size_t cleared = 0;       // those that showed it until they were measured again
  std::size_t repeats = 0;
  std::size_t good_repeats = 0;
  bool by_top = false;
};

Direction opposite(Direction direction) {
  return direction == Direction::send ? Direction::receive : Direction::send;
}

// The ends that look slow, each with its direction.
using Accused = std::set<std::pair<Node, Direction>>;

void count_repeats(const SlownessSearch& search, Slowness& slowness) {
  const Graph& graph = search.graph;
  for (const EdgeIndex i : slowness.edges) {
    const Edge& edge = graph.edges[i];
    for (const double figure : search.diagnosis.matrix.repeats(*edge.link, graph.metric)) {
      ++slowness.repeats;
      const double shortfall = edge.expected - graph.speed_of(figure);
      const bool good = shortfall < slowness.shortfall / 4 &&
                        shortfall < slowness.shortfall - search.pair_limit(edge.top);
      slowness.good_repeats += good ? 1 : 0;
    }
  }
}

// A host's limit need not show on edges that a slower uplink limits anyway. So either its edges in
// the top tier are slow, or all are and the top tier agrees.
std::optional<Slowness> test(const SlownessSearch& search, Node node, Direction direction,
                             double leniency) {
  const Graph& graph = search.graph;
  std::vector<double> top;
  std::vector<double> all;
  for (const EdgeIndex i : graph.edges_of(node, direction)) {
    const Edge& edge = graph.edges[i];
    if (edge.blamed) continue;
    all.push_back(edge.shortfall());
    if (edge.top) top.push_back(edge.shortfall());
  }
  const auto holds = [&](const std::vector<double>& shortfalls, bool top_tier) {
    if (shortfalls.size() < 2) return false;
    const double limit = leniency * search.host_limit(shortfalls.size(), top_tier);
    const auto slow = std::ranges::count_if(shortfalls, [&](double s) { return s > limit / 2; });
    return static_cast<double>(slow) >=
               thresholds.host.least_bad_share * static_cast<double>(shortfalls.size()) &&
           median(shortfalls) > limit;
  };
  const bool by_top = holds(top, true);
  const bool is_slow =
      by_top || (holds(all, false) && (top.empty() || median(top) > median(all) / 2));
  if (!is_slow) return std::nullopt;
  Slowness slowness{.shortfall = median(by_top ? top : all), .by_top = by_top};
  for (const EdgeIndex i : graph.edges_of(node, direction)) {
    const Edge& edge = graph.edges[i];
    if (edge.blamed) continue;
    if (edge.shortfall() > slowness.shortfall / 2) {
      slowness.edges.push_back(i);
    } else if (edge.expected - edge.first > slowness.shortfall / 2) {
      ++slowness.cleared;
    }
  }
  count_repeats(search, slowness);
  return slowness;
}

// Whether the edges that were fine when measured again outnumber those that were still slow.
bool is_refuted(const SlownessSearch& search, const Slowness& slowness) {
  const auto still_slow = std::ranges::count_if(slowness.edges, [&](EdgeIndex i) {
    return search.graph.reading(search.graph.edges[i]).rechecks > 0;
  });
  return slowness.cleared >= 2 && slowness.cleared > static_cast<std::size_t>(still_slow);
}

// The shortfalls of the edges whose other end is not accused, and so cannot be their cause.
std::vector<double> witnesses(const SlownessSearch& search, Node node, Direction direction,
                              const Slowness& slowness, const Accused& accused) {
  std::vector<double> shortfalls;
  for (const EdgeIndex i : search.graph.edges_of(node, direction)) {
    const Edge& edge = search.graph.edges[i];
    const Node other = direction == Direction::send ? edge.dst : edge.src;
    if (!edge.blamed && (edge.top || !slowness.by_top) &&
        !accused.contains({other, opposite(direction)}))
      shortfalls.push_back(edge.shortfall());
  }
  return shortfalls;
}

bool has_alibi(const SlownessSearch& search, Node node, Direction direction,
               const Slowness& slowness, const Accused& accused) {
  const std::vector<double> shortfalls = witnesses(search, node, direction, slowness, accused);
  return !shortfalls.empty() && median(shortfalls) < slowness.shortfall / 4;
}

void examine(const SlownessSearch& search, Node node, Direction first, const Accused& accused) {
  Graph& graph = search.graph;
  const Direction second = opposite(first);
  std::array found{test(search, node, first, 1),
                   test(search, node, second, thresholds.host.second_direction)};
  for (auto& slowness : found) {
    if (slowness && is_refuted(search, *slowness)) slowness.reset();
  }
  if (!found[0]) return;
  if (found[1] && (has_alibi(search, node, second, *found[1], accused) ||
                   // Its peers may be the slow ones, unless it was accused in this direction too.
                   (witnesses(search, node, second, *found[1], accused).empty() &&
                    !accused.contains({node, second})))) {
    found[1].reset();
  }

  std::vector<EdgeIndex> edges;
  bool remeasured = true;
  std::size_t repeats = 0;
  std::size_t good_repeats = 0;
  for (const auto& slowness : found) {
    if (!slowness) continue;
    edges.insert(edges.end(), slowness->edges.begin(), slowness->edges.end());
    remeasured = search.confirm(slowness->edges) && remeasured;
    repeats += slowness->repeats;
    good_repeats += slowness->good_repeats;
  }
  Finding& finding = search.diagnosis.blame(
      FindingKind::host, {graph.endpoints[node]}, found[1] ? Direction::both : first,
      5 * good_repeats >= repeats ? Symptom::intermittent : search.slowness(),
      graph.links_of(edges));
  search.weigh(finding, edges);
  finding.remeasured = remeasured;
  if (search.switches.stray[node]) {
    finding.doubt =
        "A healthy host alone on its switch would look the same; --topology settles it.";
  } else if (witnesses(search, node, first, *found[0], accused).empty()) {
    finding.doubt =
        "The other ends of all these pairs look as slow; pairs with a further host would tell "
        "which is.";
  } else if (graph.size() == 3 && found[1]) {
    finding.doubt = "With three endpoints, the other two may instead be an unusually fast pair.";
  }

  for (const auto& [slowness, direction] : {std::pair{&found[0], first}, {&found[1], second}}) {
    if (!*slowness) continue;
    for (const EdgeIndex i : graph.edges_of(node, direction)) {
      graph.edges[i].expected -= (*slowness)->shortfall;
      graph.edges[i].blamed = true;
    }
  }
}

}  // namespace

// The worst and best witnessed come first, because each takes its edges out of the evidence against
// its peers.
void find_slow_hosts(const SlownessSearch& search) {
  std::map<std::pair<Node, Direction>, Slowness> slow;
  Accused accused;
  for (Node node = 0; node < search.graph.size(); ++node) {
    for (const Direction direction : {Direction::send, Direction::receive}) {
      auto slowness = test(search, node, direction, 1);
      if (!slowness) continue;
      slow[{node, direction}] = std::move(*slowness);
      accused.emplace(node, direction);
    }
  }
  std::erase_if(slow, [&](const auto& entry) {
    return has_alibi(search, entry.first.first, entry.first.second, entry.second, accused);
  });
  std::erase_if(accused, [&](const auto& end) { return !slow.contains(end); });

  std::vector<std::tuple<bool, double, Node, Direction>> order;
  for (const auto& [end, slowness] : slow) {
    order.emplace_back(witnesses(search, end.first, end.second, slowness, accused).empty(),
                       -slowness.shortfall * static_cast<double>(slowness.edges.size()), end.first,
                       end.second);
  }
  std::ranges::sort(order);
  for (const auto& [unwitnessed, weight, node, direction] : order)
    examine(search, node, direction, accused);
}

}  // namespace commgauge
