// A slow port caps a rate, and busy uplinks hide any cap above their own. In a sample of a large
// cluster, most endpoints never meet another of their leaf. So `check` measures pairs again a few
// at a time, until each endpoint has shown the full rate or keeps failing to alone.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/diagnose/slowness/search.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

// Among thousands of endpoints, a heavy tail would hit one of them twice or three times in a row.
constexpr std::size_t lone_looks_to_blame = 4;

// The endpoints, in the matrix, that never showed the full rate.
struct Unproven {
  std::vector<std::size_t> not_alone;  // they fell short under a light load too
  std::vector<std::size_t> hidden;
  double deepest = 0;  // by which busy uplinks hold those back
  double gap = 0;      // the cap that would have been found in any endpoint
  bool is_all_relieved = true;
};

class CapSearch {
 public:
  explicit CapSearch(const SlownessSearch& search)
      : search_(search),
        graph_(search.graph),
        standard_(search.baseline.top),
        limit_(search.tolerance().value_or(graph_.limits.host)) {
    const std::optional<LightLevel>& light = search.baseline.light;
    if (!light) return;
    looks_ = light->looks;
    full_ = std::max(full_, light->fastest);
    is_relieved_ = light->gain > limit_;
    if (!is_relieved_) return;
    standard_ = light->speed;
    margin_ = thresholds.noise.look_deviations * light->noise;
    limit_ = std::max(limit_, margin_);
  }

  void run(Unproven& unproven) {
    unproven.is_all_relieved &= is_relieved_;
    if (is_relieved_ || full_ > standard_)
      unproven.gap = std::max(unproven.gap, full_ - standard_ + limit_ + margin_);
    for (Node node = 0; node < graph_.size(); ++node) {
      std::array<std::vector<EdgeIndex>, 2> evidence;
      for (const Direction direction : {Direction::send, Direction::receive}) {
        if (is_proven(node, direction)) continue;
        auto& own = evidence.at(static_cast<std::size_t>(direction));
        if (is_relieved_) own = examine(node, direction);
        if (own.empty()) leave(node, direction, unproven);
      }
      if (!evidence[0].empty() || !evidence[1].empty()) blame(node, evidence);
    }
  }

 private:
  [[nodiscard]] bool is_proven(Node node, Direction direction) const {
    return std::ranges::any_of(graph_.edges_of(node, direction), [&](EdgeIndex i) {
      return graph_.edges[i].best >= full_ - limit_ ||
             (!looks_.empty() && looks_[i].speed >= standard_ - limit_);
    });
  }

  // Returns the edges that prove a cap, or else asks for more.
  [[nodiscard]] std::vector<EdgeIndex> examine(Node node, Direction direction) const {
    std::vector<EdgeIndex> alone;
    std::vector<EdgeIndex> others;
    int looks = 0;
    for (const EdgeIndex i : graph_.edges_of(node, direction)) {
      const Edge& edge = graph_.edges[i];
      looks += looks_[i].count;
      const bool has_sound_peer = direction == Direction::send
                                      ? is_proven(edge.dst, Direction::receive)
                                      : is_proven(edge.src, Direction::send);
      if (!edge.blamed && has_sound_peer) (looks_[i].was_alone ? alone : others).push_back(i);
    }
    if (alone.size() >= (others.empty() ? 2 : lone_looks_to_blame)) return alone;
    // Pairs inside a leaf tell most. One look clears most endpoints.
    std::ranges::stable_sort(
        others, {}, [&](EdgeIndex i) { return std::pair(looks_[i].count, !graph_.edges[i].top); });
    others.resize(std::min(others.size(), alone.empty() ? 1 : lone_looks_to_blame - alone.size()));
    for (const EdgeIndex i : others)
      search_.diagnosis.suspect(*graph_.edges[i].link, CheckPhase::light, looks);
    return {};
  }

  void leave(Node node, Direction direction, Unproven& unproven) const {
    std::vector<double> levels;
    bool was_tried = false;
    for (const EdgeIndex i : graph_.edges_of(node, direction)) {
      if (graph_.edges[i].blamed) continue;
      levels.push_back(graph_.edges[i].expected);
      was_tried = was_tried || (is_relieved_ && looks_[i].count > 0);
    }
    if (levels.empty()) return;
    const double depth = full_ - order_statistic(levels, 1 - thresholds.host.least_bad_share);
    unproven.gap = std::max(unproven.gap, depth + search_.host_limit(levels.size(), false));
    if (was_tried) return unproven.not_alone.push_back(graph_.endpoints[node]);
    if (depth < graph_.limits.host) return;
    unproven.hidden.push_back(graph_.endpoints[node]);
    unproven.deepest = std::max(unproven.deepest, depth);
  }

  void blame(Node node, const std::array<std::vector<EdgeIndex>, 2>& evidence) const {
    std::vector<EdgeIndex> edges;
    std::vector<double> speeds;
    for (const Direction direction : {Direction::send, Direction::receive}) {
      const auto& own = evidence.at(static_cast<std::size_t>(direction));
      for (const EdgeIndex i : own) speeds.push_back(looks_[i].speed);
      if (!own.empty()) std::ranges::copy(graph_.edges_of(node, direction), back_inserter(edges));
    }
    std::vector<EdgeIndex> shown = evidence[0];
    shown.insert(shown.end(), evidence[1].begin(), evidence[1].end());
    Fault& fault = search_.diagnosis.blame(FindingKind::host, {graph_.endpoints[node]},
                                           direction_of(!evidence[0].empty(), !evidence[1].empty()),
                                           Symptom::slow, graph_.links_of(shown));
    fault.measured = graph_.figure_of(median(speeds));
    fault.expected = graph_.figure_of(standard_);
    fault.reach = static_cast<double>(edges.size()) * -std::expm1(median(speeds) - standard_);
    fault.signs = {sign::HiddenByBusyUplinks{}};
    fault.remeasured = true;
    const auto is_inside_a_leaf = [&](EdgeIndex i) {
      return search_.switches.given && graph_.edges[i].top;
    };
    if (std::ranges::none_of(shown, is_inside_a_leaf))
      fault.alternative = alternative::SharedUplink{};
    for (const EdgeIndex i : edges) graph_.edges[i].blamed = true;
  }

  const SlownessSearch& search_;
  Graph& graph_;
  std::span<const LightLook> looks_;  // by edge, if any has one
  double standard_;                   // that a sound endpoint shows at least once
  double full_ = standard_;           // the best level that is known
  double limit_;
  double margin_ = 0;         // by which noise can lift one look
  bool is_relieved_ = false;  // a light load is plainly faster, so its looks can be judged
};

}  // namespace

SureCap find_capped_hosts(const std::vector<SlownessSearch>& rails) {
  Unproven unproven;
  for (const SlownessSearch& search : rails) CapSearch(search).run(unproven);
  const MatrixDiagnosis& diagnosis = rails[0].diagnosis;
  if (!unproven.not_alone.empty()) {
    diagnosis.cover(false, CoverageStatus::untested, reason::SlowUnderLightLoad{},
                    unproven.not_alone);
  }
  if (!unproven.hidden.empty()) {
    diagnosis.cover(
        false, CoverageStatus::partial,
        reason::HiddenByUplinks{diagnosis.hosts_of(unproven.hidden), std::exp(-unproven.deepest)});
  }
  return {unproven.gap, unproven.is_all_relieved};
}

}  // namespace commgauge
