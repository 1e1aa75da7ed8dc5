#include "analysis/cost/evidence.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "analysis/cost/link_model.hpp"
#include "analysis/cost/nics.hpp"
#include "analysis/matrix/link_matrix.hpp"
#include "analysis/matrix/traffic.hpp"
#include "commgauge/error.hpp"
#include "results/statistics.hpp"
#include "results/variant.hpp"

namespace commgauge {
namespace {

using Records = std::vector<const Record*>;
using BySize = std::map<Bytes, Records>;

// Below this, a pair's rate says little about its link.
constexpr double least_telling_bytes = 64 * kibibyte;

bool is_usable(const Record& record) {
  const Family family = family_of(record.op);
  if (record.method->test.view() == nvlink_domain_test) return false;  // it would pass for a NIC
  // NCCL returns at once from an operation of no bytes.
  return record.time_us > 0 && record.ranks > 1 && !record.phase && is_typical(record) &&
         family != Family::copy && family != Family::mailbox &&
         (record.bytes > 0 || has(record.op, trait::sizeless));
}

// Training runs on GPUs, so their figures come first.
auto preference(const Record* record) {
  return std::tuple(record->backend == BackendKind::nccl, record->memory == MemoryKind::cuda,
                    record->memory == MemoryKind::cuda_staged, record->memory == MemoryKind::host,
                    record->backend != BackendKind::gloo);
}

Records on_one_path(const Results& results, const CostOptions& options, Evidence& evidence) {
  Records records;
  for (const Record& record : results.records) {
    const MemoryKind memory =
        record.memory == MemoryKind::cuda_staged ? MemoryKind::cuda : record.memory;
    if (is_usable(record) && options.backend.value_or(record.backend) == record.backend &&
        options.memory.value_or(memory) == memory) {
      records.push_back(&record);
    }
  }
  evidence.backend = options.backend.value_or(BackendKind::mpi);
  evidence.memory = options.memory.value_or(
      evidence.backend == BackendKind::nccl ? MemoryKind::cuda : MemoryKind::host);
  if (records.empty() && !results.records.empty()) {
    throw InputError(
        options.backend || options.memory
            ? "none of the measurements was made with the --backend and --memory that you gave"
            : "the inputs have no measurement that a prediction can use. Give --from a result of "
              "check, bench or links");
  }
  if (records.empty()) return records;
  const Record* best = *std::ranges::max_element(records, {}, preference);
  evidence.backend = best->backend;
  evidence.memory = best->memory;
  const auto others = std::erase_if(
      records, [&](const Record* one) { return preference(one) != preference(best); });
  if (others > 0)
    evidence.warnings.emplace_back(cost_warning::OtherPathsIgnored{best->backend, best->memory});
  return records;
}

Shape shape_of(const Record& record, const Results& results, int ranks_per_node) {
  Shape shape{variant_of(record).nodes.value_or((record.ranks - 1) / ranks_per_node + 1),
              record.ranks};
  shape.nodes = std::clamp(shape.nodes, 1, shape.ranks);
  if (shape.nodes == 1 || !record.method->stride) return shape;
  shape.sharing = std::max(*record.method->stride, 1);
  const Provenance& run = run_of(results, record.run);
  if (!run.hosts.empty() && run.ranks.size() >= run.hosts.size()) {
    shape.sharing =
        std::max(static_cast<int>(run.ranks.size() / run.hosts.size()) / shape.ranks_per_node(), 1);
  }
  return shape;
}

// Repeats are pooled, but variants are not: the plainest one that was measured stands for all. Of
// several as plain, each size takes the one with the most records.
BySize plainest(const Records& records) {
  std::map<std::pair<Variant, bool>, Records> by_variant;
  for (const Record* record : records) {
    by_variant[{variant_of(*record), is_recheck(*record)}].push_back(record);
  }
  using Entry = decltype(by_variant)::value_type;
  const auto oddness = [](const Entry* entry) {
    return std::pair(oddness_of(entry->first.first), entry->first.second);
  };
  std::vector<const Entry*> order;
  for (const Entry& entry : by_variant) order.push_back(&entry);
  std::ranges::stable_sort(order, {}, [&](const Entry* entry) {
    return std::pair(oddness(entry), -std::ssize(entry->second));
  });
  BySize by_size;
  for (const Entry* entry : order) {
    if (oddness(entry) != oddness(order[0])) break;
    BySize own;
    for (const Record* record : entry->second) own[record->bytes].push_back(record);
    by_size.merge(own);
  }
  return by_size;
}

// One large size shows no latency by itself. But rank by rank, each further rank adds a round, and
// hardly any traffic: so what the time gains with the ranks is the latency of a round.
void infer_latency(Operation op, std::vector<Curve>& curves) {
  const auto is_bare = [](const Curve& curve) {
    return curve.sizes().size() == 1 && !curve.shows_latency();
  };
  if (!goes_rank_by_rank(op) || curves.size() < 3) {
    for (Curve& curve : curves) {
      if (is_bare(curve))
        curve.set_latency(price_by_links({1, 1}, op, curve.shape(), 0, 1).time_us);
    }
    return;
  }
  const auto is_like_first = [&](const Curve& curve) {
    return is_bare(curve) && curve.sizes() == curves[0].sizes();
  };
  if (!std::ranges::all_of(curves, is_like_first)) return;
  const auto per_traffic = [&](const Curve& curve, double value) {
    return value / traffic(op, curve.shape());
  };
  std::vector<double> slopes;
  for (std::size_t i = 1; i < curves.size(); ++i) {
    const Curve& a = curves[i / 2];
    const Curve& b = curves[i];
    slopes.push_back((per_traffic(b, b.at(b.sizes()[0])) - per_traffic(a, a.at(a.sizes()[0]))) /
                     (per_traffic(b, rounds(op, b.shape().ranks)) -
                      per_traffic(a, rounds(op, a.shape().ranks))));
  }
  const double round_us = median(slopes);
  if (!std::isfinite(round_us)) return;
  for (Curve& curve : curves) curve.set_latency(round_us * rounds(op, curve.shape().ranks));
}

void add_pair_rates(const Scaling& series, LinkRates& rates) {
  const Curve& curve = series.curves().front();
  const double largest = curve.sizes().back();
  auto& rate = series.is_local() ? rates.intra_GBps : rates.inter_GBps;
  auto& latency = series.is_local() ? rates.intra_latency_us : rates.latency_us;
  if (series.op() == Operation::latency && !latency) latency = curve.latency_us();
  if (!rate && largest >= least_telling_bytes) rate = largest / curve.at(largest) / 1e3;
}

}  // namespace

Evidence gather_evidence(const Results& results, const CostOptions& options) {
  Evidence evidence{.rates = options.rates};
  const Records usable = on_one_path(results, options, evidence);
  const NvlinkReach nvlink = nvlink_reach(results, evidence.backend);
  evidence.nvlink_hosts = nvlink.hosts;
  // By operation, ranks on each node (0 inside one node), sharing, and NVLink or NICs, since the
  // drop from one to the other is no trend; then by nodes and ranks.
  std::map<std::tuple<Operation, int, int, bool>, std::map<std::pair<int, int>, Records>> sorted;
  const int ranks_per_node = options.ranks_per_node.value_or(1);
  std::size_t unplaced = 0;
  for (const Record* record : usable) {
    const Shape shape = shape_of(*record, results, ranks_per_node);
    unplaced += !record->nodes && !is_link(*record) ? 1U : 0U;
    sorted[{record->op, shape.nodes == 1 ? 0 : shape.ranks_per_node(), shape.sharing,
            evidence.is_over_nvlink(record->op, shape.nodes)}][{shape.nodes, shape.ranks}]
        .push_back(record);
  }
  if (!evidence.rates.nics)
    evidence.rates.nics = measured_nics(results, evidence.backend, evidence.memory);
  std::map<std::pair<Operation, int>, double> one_node_us;
  for (const auto& [key, groups] : sorted) {
    const auto [op, per_node, sharing, is_over_nvlink] = key;
    std::vector<Curve> curves;
    for (const auto& [group, records] : groups) {
      if (per_node > 0 && !curves.empty() && curves.back().shape().nodes == group.first) {
        curves.pop_back();  // its last node was not full
      }
      curves.emplace_back(Shape{group.first, group.second, sharing}, plainest(records));
      if (per_node == 0) one_node_us[{op, group.second}] = curves.back().latency_us();
    }
    if (per_node > 0) infer_latency(op, curves);
    const auto found = one_node_us.find({op, per_node});
    evidence.series.emplace_back(
        op, std::move(curves),
        found == one_node_us.end() ? std::nullopt : std::optional(found->second));
  }
  const bool pairs_took_nvlink = nvlink.hosts > 1 && !nvlink.uses_nics;
  for (const Operation op : {Operation::bandwidth, Operation::latency}) {
    for (const Scaling& series : evidence.series) {
      if (series.op() == op && (series.is_local() || !pairs_took_nvlink))
        add_pair_rates(series, evidence.rates);
    }
  }
  if (unplaced > 0)
    evidence.warnings.emplace_back(cost_warning::NodesUnknown{unplaced, ranks_per_node});
  const auto is_bad = [](const Record& record) {
    return record.status != Status::ok && record.status != Status::skipped;
  };
  if (const auto bad = std::ranges::count_if(results.records, is_bad); bad > 0) {
    evidence.warnings.emplace_back(cost_warning::MeasurementsFailed{static_cast<std::size_t>(bad)});
  }
  return evidence;
}

}  // namespace commgauge
