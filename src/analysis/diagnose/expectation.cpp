#include "analysis/diagnose/expectation.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "analysis/matrix/thresholds.hpp"
#include "analysis/matrix/traffic.hpp"
#include "results/text.hpp"
#include "results/variant.hpp"

namespace commgauge {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

// `rise` is the rate at the size of `test` over that at the size before.
NicRate nic_rate_of(const Record& test, double busbw, double rise, std::optional<int> nics) {
  const int nodes = test.nodes.value();
  const int local_ranks = std::max(test.ranks / nodes, 1);
  const Operation op = test.op;
  const bool has_one_stream = op == Operation::sendrecv || family_of(op) == Family::pair ||
                              op == Operation::gather || op == Operation::scatter;
  const double per_host = busbw / bus_factor(op, test.ranks) * traffic(op, nodes, test.ranks) /
                          (has(op, trait::both_ways) ? 2 : 1);
  NicRate rate{.test = fmt::format("{} on {} ranks", name_of(op), test.ranks),
               .nics = has_one_stream ? 1 : std::min(nics.value_or(local_ranks), local_ranks)};
  rate.at_most = rate.GBps = per_host / rate.nics;
  const bool is_nccl = test.backend == BackendKind::nccl;
  if (is_nccl && (op == Operation::sendrecv || op == Operation::bandwidth ||
                  (is_all_to_all(op) && test.ranks == 2)))
    rate.reach = thresholds.expected.nccl_to_one_peer;
  rate.is_ring =
      op == Operation::allreduce || op == Operation::allgather || op == Operation::reduce_scatter;
  const auto doubt = [&](double at_most, std::string lack) {
    rate.at_most = at_most;
    rate.lack = std::move(lack);
  };
  if (!nics && rate.nics > 1) doubt(per_host, "if each rank has one; give --nics");
  if (!is_nccl && family_of(op) == Family::collective)
    doubt(unbounded,
          fmt::format("{}'s collectives need not fill a link; run check", title_of(test.backend)));
  if (rise > thresholds.expected.still_rising.ratio)
    doubt(unbounded, fmt::format("the rate still rises at {}; measure larger sizes",
                                 format_memory(test.bytes)));
  return rate;
}

// The tests without pairs, by the hosts that ran them. Each is judged by its best size.
std::map<std::pair<int, std::vector<std::string>>, std::vector<NicRate>> rates_of_groups(
    const Results& results, std::optional<int> nics) {
  std::set<int> runs_with_pairs;
  std::map<std::pair<int, Variant>, std::map<Bytes, const Record*>> sweeps;
  for (const Record& record : results.records) {
    if (is_link(record)) {
      runs_with_pairs.insert(record.run);
    } else if (is_typical(record) && record.nodes > 1 && record.ranks >= record.nodes &&
               busbw_GBps(record) > 0.0) {
      sweeps[{record.run, variant_of(record)}][record.bytes] = &record;
    }
  }
  std::map<std::pair<int, std::vector<std::string>>, std::vector<NicRate>> groups;
  for (const auto& [key, rows] : sweeps) {
    if (runs_with_pairs.contains(key.first)) continue;
    const auto rate_of = [](const auto& row) { return busbw_GBps(*row.second).value(); };
    const auto best = std::ranges::max_element(rows, {}, rate_of);
    const bool is_last = std::next(best) == rows.end() && rows.size() > 1;
    const Record& test = *best->second;
    const bool is_small = test.bytes < mebibyte && std::next(best) == rows.end();
    NicRate rate = nic_rate_of(test, rate_of(*best),
                               is_small  ? unbounded
                               : is_last ? rate_of(*best) / rate_of(*std::prev(best))
                                         : 1,
                               nics);
    rate.layer = test.memory == MemoryKind::host ? Layer::host_memory : Layer::gpu_collectives;
    std::vector<std::string> hosts = run_of(results, key.first).hosts;
    std::ranges::sort(hosts, natural_less);
    groups[{test.nodes.value(), hosts}].push_back(std::move(rate));
  }
  return groups;
}

}  // namespace

void Expectation::add(const LinkMatrix& matrix, std::span<Tier> tiers) {
  if (!options_.expected_GBps) return;
  const SizeChoice& sizes = matrix.sizes[0];
  const Record test{.op = matrix.op,
                    .backend = matrix.backend,
                    .ranks = std::max(matrix.ranks, 2),
                    .nodes = 2,
                    .bytes = sizes.reference};
  const double rise = sizes.scales.empty() ? 1 : sizes.scales.rbegin()->second;
  std::optional<NicRate> best;
  for (Tier& tier : tiers) {
    if (tier.local || !tier.GBps) continue;
    NicRate rate = nic_rate_of(test, *tier.GBps, rise, options_.nics);
    rate.layer = tier.layer;
    tier.share_of_expected = rate.GBps / *options_.expected_GBps;
    if (!best || rate.GBps > best->GBps) best = std::move(rate);
  }
  if (best) of_pairs_.push_back(std::move(*best));
}

std::vector<std::string> Expectation::examine(const Results& results,
                                              const std::vector<std::string>& hosts,
                                              Diagnosis& diagnosis) {
  if (!options_.expected_GBps) return {};
  std::vector<std::string> judged;
  const auto groups = rates_of_groups(results, options_.nics);
  if (!of_pairs_.empty()) judge(of_pairs_, "the line rate", hosts, diagnosis);
  for (const auto& [group, rates] : groups) {
    const auto& [nodes, names] = group;
    judge(rates,
          "the line rate of " + (names.empty() ? count_of(static_cast<std::size_t>(nodes), "host")
                                               : list_some(names, 3)),
          names, diagnosis);
    judged.insert(judged.end(), names.begin(), names.end());
  }
  if (of_pairs_.empty() && groups.empty()) {
    diagnosis.coverage.push_back(
        {"the line rate", CoverageStatus::untested,
         "No bandwidth between hosts was measured to hold against --expect.", hosts});
  }
  return judged;
}

// The highest layer is the one that jobs use, and the test with the most NICs says most of it.
void Expectation::judge(std::vector<NicRate> rates, const std::string& subject,
                        const std::vector<std::string>& hosts, Diagnosis& diagnosis) {
  const double expected = options_.expected_GBps.value();
  const auto rank_of = [](const NicRate& rate) {
    return std::tuple{rate.layer, rate.nics, rate.GBps / rate.reach};
  };
  std::ranges::sort(rates, std::greater(), rank_of);
  const Layer layer = rates[0].layer;
  std::erase_if(rates, [&](const NicRate& rate) { return rate.layer != layer; });
  const auto needed = [&](const NicRate& rate) {
    return expected * rate.reach * thresholds.expected.below.share();
  };
  auto decisive = std::ranges::find_if(rates, [&](const NicRate& rate) {
    return rate.GBps >= needed(rate) || rate.at_most < needed(rate);
  });
  // Operations differ in what they reach, but one good test does not excuse one that is far short.
  const auto far_short = std::ranges::find_if(rates, [&](const NicRate& rate) {
    const bool is_alike = rate.is_ring || (decisive != rates.end() && rate.test == decisive->test);
    const auto& gaps = thresholds.expected;
    return rate.at_most < needed(rate) * (is_alike ? gaps.second_ring : gaps.second_test).share();
  });
  if (decisive != rates.end() && decisive->GBps >= needed(*decisive) && far_short != rates.end())
    decisive = far_short;
  const std::string line_rate = format_rate(expected, options_.unit);
  std::vector<std::string> open;
  for (const NicRate& rate : rates) {
    if (rate.GBps >= needed(rate) || (decisive != rates.end() && rate.test == decisive->test))
      continue;
    add_once(open, fmt::format("{:.0f}% in {}{}", 100 * rate.GBps / expected, rate.test,
                               rate.lack.empty() ? "" : " (" + rate.lack + ")"));
  }
  const std::string remark = fmt::format("Of {}, a NIC carries {}.", line_rate, list_some(open, 3));
  if (decisive == rates.end())
    return diagnosis.coverage.push_back({subject, CoverageStatus::untested, remark, hosts});

  const double share = decisive->GBps / expected;
  const std::string reached =
      fmt::format("Links reach {:.0f}% of the expected {}", 100 * share, line_rate);
  if (share < worst_share_.value_or(unbounded))
    std::tie(worst_share_, outcome_) = std::pair{share, reached};
  const bool passes = decisive->GBps >= needed(*decisive);
  diagnosis.coverage.push_back(passes && !open.empty()
                                   ? Coverage{subject, CoverageStatus::partial, remark}
                                   : Coverage{subject, CoverageStatus::tested, reached + '.'});
  if (share > thresholds.expected.wrong_unit.ratio) {
    add_once(diagnosis.warnings,
             fmt::format("Links reach {:.1f} times --expect, so its unit may be wrong: Gb/s is "
                         "gigabits, and GB/s gigabytes.",
                         share));
  }
  if (passes) return;
  diagnosis.findings.push_back(
      {.kind = FindingKind::group,
       .hosts = hosts,
       .endpoints = hosts,
       .layer = layer,
       .measured = decisive->GBps,
       .expected = expected,
       .summary = "The whole cluster is slower than its line rate",
       .evidence =
           decisive->test.starts_with("bandwidth")
               ? ""
               : fmt::format("through {} in {}",
                             decisive->nics == 1 ? "one NIC"
                                                 : fmt::format("each of {} NICs", decisive->nics),
                             decisive->test),
       .next_step = "Check that traffic uses the fast interface and RDMA rather than TCP, and "
                    "check link speed and MTU.",
       .reach = static_cast<double>(hosts.size() * hosts.size()) * (1 - share),
       .blames_hosts = false});
}

}  // namespace commgauge
