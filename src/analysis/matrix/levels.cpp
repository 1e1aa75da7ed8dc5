#include "analysis/matrix/levels.hpp"

namespace commgauge {
namespace {

// Of two middle ones the better, so that among three hosts a slow one drags down no other.
float better_median(std::vector<float>& figures, Metric metric) {
  if (figures.empty()) return 0;
  const auto middle =
      figures.begin() + (std::ssize(figures) - (metric == Metric::latency ? 1 : 0)) / 2;
  std::ranges::nth_element(figures, middle);
  return *middle;
}

// The figures of what an endpoint sends, or of what it receives.
struct SideFigures {
  std::vector<float> with_sound_peers;
  std::vector<float> with_slow_peers;

  // A few slow peers do not move a median. Leaving them out could tip it from the far peers to the
  // near ones.
  float level(Metric metric) {
    if (with_sound_peers.empty() || 2 * with_slow_peers.size() < with_sound_peers.size())
      with_sound_peers.insert(with_sound_peers.end(), with_slow_peers.begin(),
                              with_slow_peers.end());
    return better_median(with_sound_peers, metric);
  }
};

std::vector<std::array<bool, 2>> slow_sides_in(const LinkMatrix& matrix, const SlowEnds& slow,
                                               bool has_directions) {
  std::vector<std::array<bool, 2>> sides(matrix.endpoints.size());
  for (std::size_t i = 0; i < sides.size(); ++i) {
    auto found = slow.find(matrix.endpoints[i]);
    if (found == slow.end()) found = slow.find(matrix.hosts[i]);
    if (found != slow.end()) sides[i] = has_directions ? found->second : std::array{true, true};
  }
  return sides;
}

}  // namespace

std::vector<Levels> levels_of(const LinkMatrix& matrix, const SlowEnds& slow) {
  std::vector<Levels> all;
  const bool is_directed = matrix.is_directed();
  for (const Metric metric : {Metric::bandwidth, Metric::latency}) {
    for (const bool is_local : {false, true}) {
      const std::size_t receiving = is_directed && metric == Metric::bandwidth ? 1 : 0;
      const auto is_slow = slow_sides_in(matrix, slow, receiving == 1);
      std::vector<std::array<SideFigures, 2>> figures(matrix.endpoints.size());
      for (const Link& link : matrix.links) {
        const std::optional<double> value = link.value(metric);
        if (!value || matrix.is_local(link) != is_local) continue;
        const auto add = [&](SideFigures& side, bool has_slow_peer) {
          (has_slow_peer ? side.with_slow_peers : side.with_sound_peers)
              .push_back(static_cast<float>(*value));
        };
        add(figures[link.src][0], is_slow[link.dst][1]);
        add(figures[link.dst].at(receiving), is_slow[link.src][0]);
      }
      Levels levels{matrix.backend,
                    matrix.memory,
                    metric == Metric::latency ? Operation::latency : matrix.op,
                    matrix.pair_test(),
                    is_local,
                    matrix.sizes.at(static_cast<std::size_t>(metric)).reference};
      for (std::size_t i = 0; i < figures.size(); ++i) {
        const EndpointLevel level{matrix.endpoints[i], figures[i][0].level(metric),
                                  figures[i][1].level(metric), is_slow[i]};
        if (level.send > 0 || level.receive > 0) levels.endpoints.push_back(level);
      }
      if (!levels.endpoints.empty()) all.push_back(std::move(levels));
    }
  }
  return all;
}

}  // namespace commgauge
