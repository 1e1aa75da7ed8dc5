#include "analysis/matrix/link_matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "results/statistics.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

constexpr std::array metrics{Metric::bandwidth, Metric::latency};

int severity(Status status) {
  return std::array{0, 4, 3, 2, 1}.at(static_cast<std::size_t>(status));
}

// A round trip of a large message measures bandwidth, in no direction.
bool measures_latency(const Record& record) {
  return record.op == Operation::latency && record.bytes < 64 * kibibyte;
}

double better(double a, double b, Metric metric) {
  return a > 0 && b > 0 && metric == Metric::latency ? std::min(a, b) : std::max(a, b);
}

// The largest size for bandwidth, or the smallest for latency, that half of the links have.
SizeChoice choose_sizes(const LinkMatrix& matrix, Metric metric) {
  struct AtSize {
    std::vector<double> figures;  // one for each link
    const Link* last = nullptr;
  };
  std::map<Bytes, AtSize> sizes;
  std::size_t most = 0;
  for (const Link& link : matrix.links) {
    for (const Record* record : link.records) {
      const auto figure = figure_of(*record, metric);
      if (!figure || record->recheck == true) continue;
      AtSize& at_size = sizes[record->bytes];
      if (std::exchange(at_size.last, &link) != &link) at_size.figures.push_back(*figure);
      most = std::max(most, at_size.figures.size());
    }
  }
  std::erase_if(sizes, [&](const auto& size) { return 2 * size.second.figures.size() < most; });
  if (sizes.empty()) return {};
  const auto& [reference, chosen] = metric == Metric::latency ? *sizes.begin() : *sizes.rbegin();
  SizeChoice choice{reference};
  std::size_t total = 0;
  for (const auto& size : sizes) total += size.second.figures.size();
  // Unless links have several of these sizes each, they are no sweep: slow links got smaller ones.
  if (total <= matrix.links.size()) return choice;
  const double typical = order_statistic(chosen.figures, 0.5);
  for (const auto& [bytes, at_size] : sizes) {
    if (bytes != reference) choice.scales[bytes] = typical / order_statistic(at_size.figures, 0.5);
  }
  return choice;
}

void collect_repeats(const Link& link, Metric metric, const SizeChoice& sizes,
                     std::vector<double>& values) {
  values.clear();
  const Record* nearest = nullptr;  // for a sweep that lacks the reference size
  for (const Record* record : link.records) {
    const auto figure = figure_of(*record, metric);
    if (!figure || record->recheck == true) continue;
    if (sizes.scales.contains(record->bytes)) {
      const bool larger = nearest != nullptr && record->bytes > nearest->bytes;
      if (nearest == nullptr || larger == (metric == Metric::bandwidth)) nearest = record;
      continue;
    }
    // `links` shortens messages only while they still fill the link. Others promise no such thing.
    const bool comparable = metric == Metric::latency
                                ? record->bytes <= std::max<Bytes>(sizes.reference, 64)
                                : record->concurrent || 2 * record->bytes >= sizes.reference;
    if (comparable) values.push_back(*figure);
  }
  if (values.empty() && nearest != nullptr) {
    values.push_back(figure_of(*nearest, metric).value_or(0) * sizes.scales.at(nearest->bytes));
  }
}

Reading read(const Link& link, Metric metric, std::vector<double>& repeats) {
  Reading reading{.repeats = static_cast<std::uint32_t>(repeats.size())};
  if (!repeats.empty()) {
    std::ranges::sort(repeats);
    reading.first = repeats[(repeats.size() - (metric == Metric::latency ? 1 : 0)) / 2];
  }
  for (const Record* record : link.records) {
    const auto figure = figure_of(*record, metric);
    if (!figure) continue;
    const bool alone = record->concurrent == 1;
    reading.alone = reading.alone || alone;
    if (record->recheck == true) {
      reading.best_recheck = better(reading.best_recheck, *figure, metric);
      if (reading.rechecks < UINT8_MAX) ++reading.rechecks;
      if (alone && reading.rechecks_alone < UINT8_MAX) ++reading.rechecks_alone;
    } else if (record->concurrent > 1) {
      reading.crowded = true;
    }
  }
  return reading;
}

void form_links(LinkMatrix& matrix) {
  std::unordered_map<Label, std::size_t> index_of;
  for (const Record* record : matrix.records) {
    index_of.try_emplace(record->src);
    index_of.try_emplace(record->dst);
  }
  for (const auto& entry : index_of) matrix.endpoints.push_back(entry.first);
  std::ranges::sort(matrix.endpoints, natural_less, &Label::view);
  for (const Label endpoint : matrix.endpoints) {
    index_of[endpoint] = matrix.hosts.size();
    matrix.hosts.emplace_back(host_of(endpoint.view()));
  }

  const std::size_t count = matrix.endpoints.size();
  std::vector<std::pair<std::size_t, const Record*>> keyed;
  keyed.reserve(matrix.records.size());
  for (const Record* record : matrix.records) {
    keyed.emplace_back(index_of[record->src] * count + index_of[record->dst], record);
  }
  std::ranges::stable_sort(keyed, {}, [](const auto& item) { return item.first; });
  std::ranges::transform(keyed, matrix.records.begin(),
                         [](const auto& item) { return item.second; });

  matrix.links.reserve(std::min(keyed.size(), count * count));
  for (std::size_t first = 0, last = 0; first < keyed.size(); first = last) {
    const std::size_t key = keyed[first].first;
    while (last < keyed.size() && keyed[last].first == key) ++last;
    matrix.links.push_back({static_cast<std::uint32_t>(key / count),
                            static_cast<std::uint32_t>(key % count),
                            std::span(matrix.records).subspan(first, last - first)});
  }
}

void summarize_links(LinkMatrix& matrix) {
  for (const Metric metric : metrics) {
    matrix.sizes.at(static_cast<std::size_t>(metric)) = choose_sizes(matrix, metric);
  }
  std::vector<double> repeats;
  for (Link& link : matrix.links) {
    for (const Record* record : link.records) {
      if (severity(record->status) > severity(link.status)) link.status = record->status;
    }
    for (const Metric metric : metrics) {
      const auto index = static_cast<std::size_t>(metric);
      collect_repeats(link, metric, matrix.sizes.at(index), repeats);
      link.readings.at(index) = read(link, metric, repeats);
    }
  }
}

std::vector<LinkMatrix> matrices_of(const Results& results, bool pools) {
  std::map<std::tuple<MemoryKind, BackendKind, Operation, int, std::string_view>,
           std::vector<const Record*>>
      by_path;
  for (const Record& record : results.records) {
    const Operation op = measures_latency(record) ? Operation::bandwidth : record.op;
    if (!is_link(record) || (pools && op == Operation::bandwidth)) continue;
    const int ranks = pools || op == Operation::bandwidth ? 2 : record.ranks;
    by_path[{record.memory, record.backend, pools ? Operation::sendrecv : op, ranks,
             pools ? "" : record.test.view()}]
        .push_back(&record);
  }
  std::vector<LinkMatrix> matrices;
  for (auto& [path, records] : by_path) {
    LinkMatrix& matrix = matrices.emplace_back();
    std::tie(matrix.memory, matrix.backend, matrix.op, matrix.ranks, matrix.test) = path;
    matrix.records = std::move(records);
    form_links(matrix);
    summarize_links(matrix);
  }
  return matrices;
}

}  // namespace

std::optional<double> figure_of(const Record& record, Metric metric) {
  if (record.status != Status::ok || record.phase) return std::nullopt;
  if (measures_latency(record) != (metric == Metric::latency)) return std::nullopt;
  if (metric == Metric::latency) return record.time_us;
  return record.bytes > 0 ? busbw_GBps(record) : std::nullopt;
}

bool LinkMatrix::is_directed() const {
  return op == Operation::bandwidth && std::ranges::any_of(links, [&](const Link& link) {
           return find(link.dst, link.src) != nullptr;
         });
}

std::optional<double> Link::value(Metric metric) const {
  const double best = better(reading(metric).first, reading(metric).best_recheck, metric);
  return best > 0 ? std::optional(best) : std::nullopt;
}

const Link* LinkMatrix::find(std::size_t src, std::size_t dst) const {
  using Key = std::pair<std::size_t, std::size_t>;
  const auto found = std::ranges::lower_bound(links, Key{src, dst}, {}, [](const Link& link) {
    return Key{link.src, link.dst};
  });
  return found != links.end() && found->src == src && found->dst == dst ? &*found : nullptr;
}

std::vector<double> LinkMatrix::repeats(const Link& link, Metric metric) const {
  std::vector<double> values;
  collect_repeats(link, metric, sizes.at(static_cast<std::size_t>(metric)), values);
  return values;
}

std::vector<LinkMatrix> link_matrices(const Results& results) {
  return matrices_of(results, false);
}

std::vector<LinkMatrix> pooled_matrices(const Results& results) {
  return matrices_of(results, true);
}

std::string describe_test(const LinkMatrix& matrix) {
  if (matrix.op == Operation::bandwidth) return matrix.test.str();
  return fmt::format("{} on {} ranks{}{}", name_of(matrix.op), matrix.ranks,
                     matrix.test.empty() ? "" : ", ", matrix.test);
}

}  // namespace commgauge
