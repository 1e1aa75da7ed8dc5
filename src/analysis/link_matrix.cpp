#include "analysis/link_matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "commgauge/statistics.hpp"
#include "commgauge/text.hpp"

namespace commgauge {
namespace {

int severity(Status status) {
  return std::array{0, 4, 3, 2, 1}.at(static_cast<std::size_t>(status));
}

// Bandwidth comes from the largest messages and latency from the smallest; repeats give a median.
void summarize(Link& link) {
  std::map<Bytes, std::vector<double>> rates;
  std::map<Bytes, std::vector<double>> times;
  for (const Record* record : link.records) {
    if (severity(record->status) > severity(link.status)) link.status = record->status;
    if (record->status != Status::ok || !record->time_us) continue;
    if (record->op == Operation::latency) {
      times[record->bytes].push_back(*record->time_us);
    } else if (const auto rate = algbw_GBps(*record)) {
      rates[record->bytes].push_back(*rate);
    }
  }
  if (!rates.empty()) link.GBps = median(rates.rbegin()->second);
  if (!times.empty()) link.latency_us = median(times.begin()->second);
}

void arrange(LinkMatrix& matrix) {
  std::unordered_map<std::string_view, std::size_t> index_of;
  for (const Record* record : matrix.records) {
    index_of.try_emplace(record->src);
    index_of.try_emplace(record->dst);
  }
  for (const auto& entry : index_of) matrix.endpoints.emplace_back(entry.first);
  std::ranges::sort(matrix.endpoints, natural_less);
  for (std::size_t i = 0; i < matrix.endpoints.size(); ++i) index_of[matrix.endpoints[i]] = i;

  const std::size_t count = matrix.endpoints.size();
  std::vector<std::pair<std::size_t, const Record*>> keyed;
  keyed.reserve(matrix.records.size());
  for (const Record* record : matrix.records) {
    keyed.emplace_back(index_of[record->src] * count + index_of[record->dst], record);
  }
  std::ranges::sort(keyed);
  std::ranges::transform(keyed, matrix.records.begin(),
                         [](const auto& item) { return item.second; });

  for (std::size_t first = 0, last = 0; first < keyed.size(); first = last) {
    const std::size_t key = keyed[first].first;
    while (last < keyed.size() && keyed[last].first == key) ++last;
    summarize(matrix.links.emplace_back(
        Link{key / count, key % count, std::span(matrix.records).subspan(first, last - first)}));
  }
}

}  // namespace

bool is_link(const Record& record) {
  return (record.op == Operation::latency || record.op == Operation::bandwidth) &&
         !record.src.empty() && !record.dst.empty() && record.src != record.dst;
}

const Link* LinkMatrix::find(std::size_t src, std::size_t dst) const {
  const auto found = std::ranges::lower_bound(links, std::pair{src, dst}, {}, [](const Link& link) {
    return std::pair{link.src, link.dst};
  });
  return found != links.end() && found->src == src && found->dst == dst ? &*found : nullptr;
}

std::vector<LinkMatrix> link_matrices(const Results& results) {
  std::map<std::pair<MemoryKind, BackendKind>, std::vector<const Record*>> by_path;
  for (const Record& record : results.records) {
    if (is_link(record)) by_path[{record.memory, record.backend}].push_back(&record);
  }
  std::vector<LinkMatrix> matrices;
  for (auto& [path, records] : by_path) {
    LinkMatrix& matrix = matrices.emplace_back();
    std::tie(matrix.memory, matrix.backend) = path;
    matrix.records = std::move(records);
    arrange(matrix);
  }
  return matrices;
}

std::string describe_path(BackendKind backend, MemoryKind memory) {
  return fmt::format("{}, {} memory", name_of(backend), name_of(memory));
}

}  // namespace commgauge
