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

}  // namespace

std::vector<Levels> levels_of(const LinkMatrix& matrix) {
  std::vector<Levels> all;
  const bool is_directed = matrix.is_directed();
  for (const Metric metric : {Metric::bandwidth, Metric::latency}) {
    for (const bool is_local : {false, true}) {
      const std::size_t receiving = is_directed && metric == Metric::bandwidth ? 1 : 0;
      std::vector<std::array<std::vector<float>, 2>> figures(matrix.endpoints.size());
      for (const Link& link : matrix.links) {
        const std::optional<double> value = link.value(metric);
        if (!value || matrix.is_local(link) != is_local) continue;
        figures[link.src][0].push_back(static_cast<float>(*value));
        figures[link.dst].at(receiving).push_back(static_cast<float>(*value));
      }
      Levels levels{matrix.backend,
                    matrix.memory,
                    metric == Metric::latency ? Operation::latency : matrix.op,
                    matrix.pair_test(),
                    is_local,
                    matrix.sizes.at(static_cast<std::size_t>(metric)).reference};
      for (std::size_t i = 0; i < figures.size(); ++i) {
        const EndpointLevel level{matrix.endpoints[i], better_median(figures[i][0], metric),
                                  better_median(figures[i][1], metric)};
        if (level.send > 0 || level.receive > 0) levels.endpoints.push_back(level);
      }
      if (!levels.endpoints.empty()) all.push_back(std::move(levels));
    }
  }
  return all;
}

}  // namespace commgauge
