#include "analysis/diagnose/expectation.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "analysis/diagnose/fleet.hpp"
#include "analysis/diagnose/slow_cluster.hpp"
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
  NicRate rate{.test = {op, test.ranks},
               .backend = test.backend,
               .bytes = test.bytes,
               .nics = has_one_stream ? 1 : std::min(nics.value_or(local_ranks), local_ranks)};
  rate.at_most = rate.GBps = per_host / rate.nics;
  const bool is_nccl = test.backend == BackendKind::nccl;
  if (is_nccl && (op == Operation::sendrecv || op == Operation::bandwidth ||
                  (is_all_to_all(op) && test.ranks == 2)))
    rate.reach = thresholds.expected.nccl_to_one_peer;
  rate.is_ring =
      op == Operation::allreduce || op == Operation::allgather || op == Operation::reduce_scatter;
  const auto may_carry = [&](double at_most, NicRate::Limit limit) {
    rate.at_most = at_most;
    rate.limit = limit;
  };
  if (!nics && rate.nics > 1) may_carry(per_host, NicRate::Limit::unknown_nics);
  if (!is_nccl && family_of(op) == Family::collective)
    may_carry(unbounded, NicRate::Limit::host_library);
  if (rise > thresholds.expected.still_rising.ratio)
    may_carry(unbounded, NicRate::Limit::small_sizes);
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
    groups[{test.nodes.value(), hosts}].push_back(rate);
  }
  return groups;
}

double needed_by(const NicRate& rate, double expected) {
  return expected * rate.reach * thresholds.expected.below.share();
}

// The test that shows the links to be sound although `lagging` falls short: another operation that
// reached the line rate through as many NICs. An all-reduce shows no such thing, since trees and
// switches that reduce give it more bus bandwidth than its NICs carry. Nothing excuses an operation
// that reached the rate in another launch, or one that lacks half.
const NicRate* proof_of_links(const NicRate& lagging, const std::vector<NicRate>& rates,
                              double expected) {
  if (lagging.at_most < needed_by(lagging, expected) * thresholds.expected.second_test.share())
    return nullptr;
  const auto passes = [&](const NicRate& rate) { return rate.GBps >= needed_by(rate, expected); };
  const auto reached_it_too = [&](const NicRate& rate) {
    return rate.test == lagging.test && passes(rate);
  };
  if (std::ranges::any_of(rates, reached_it_too)) return nullptr;
  const auto proof = std::ranges::find_if(rates, [&](const NicRate& rate) {
    return passes(rate) && rate.nics >= lagging.nics && rate.test.op != lagging.test.op &&
           rate.test.op != Operation::allreduce;
  });
  return proof == rates.end() ? nullptr : &*proof;
}

bool cannot_fill_a_link(const NicRate& rate) {
  return rate.limit == NicRate::Limit::host_library || rate.limit == NicRate::Limit::small_sizes;
}

// Takes the rings that lag on sound links out of `rates`, with one warning for each operation.
void excuse_lagging_rings(std::vector<NicRate>& rates, double expected, Assessment& assessment) {
  const std::vector<NicRate> all = rates;
  std::erase_if(rates, [&](const NicRate& rate) {
    if (!rate.is_ring || cannot_fill_a_link(rate) || rate.GBps >= needed_by(rate, expected))
      return false;
    const NicRate* const proof = proof_of_links(rate, all, expected);
    if (proof == nullptr) return false;
    const auto says_it = [&](const Warning& one) {
      const auto* const lagging = fact_in<warning::LaggingOperation>(one);
      return lagging != nullptr && lagging->test == rate.test;
    };
    if (std::ranges::none_of(assessment.warnings, says_it)) {
      assessment.warnings.emplace_back(warning::LaggingOperation{
          rate.test, rate.GBps / expected, proof->test, proof->GBps / expected});
    }
    return true;
  });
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
    if (!tier.uses_nics() || !tier.GBps) continue;
    NicRate rate = nic_rate_of(test, *tier.GBps, rise, options_.nics);
    rate.layer = tier.layer;
    tier.share_of_expected = rate.GBps / *options_.expected_GBps;
    if (!best || rate.GBps > best->GBps) best = rate;
  }
  if (best) of_pairs_.push_back(*best);
}

std::vector<std::string> Expectation::examine(const Results& results,
                                              const std::vector<std::string>& hosts,
                                              Assessment& assessment) {
  std::vector<std::string> judged;
  if (options_.expected_GBps) judged = hold_against_line_rate(results, hosts, assessment);
  excuse_hosts_of_slow_cluster(assessment);
  return judged;
}

std::vector<std::string> Expectation::hold_against_line_rate(const Results& results,
                                                             const std::vector<std::string>& hosts,
                                                             Assessment& assessment) {
  std::vector<std::string> judged;
  const auto groups = rates_of_groups(results, options_.nics);
  if (!of_pairs_.empty()) judge(of_pairs_, {}, hosts, assessment);
  const Hosts paired(hosts.begin(), hosts.end());
  const auto are_paired = [&](const Names& names) {
    return !of_pairs_.empty() && !names.empty() &&
           std::ranges::all_of(names,
                               [&](const std::string& name) { return paired.contains(name); });
  };
  // A test that is not able to fill a link casts no doubt on pairs that are.
  const auto adds_nothing = [&](const std::vector<NicRate>& rates, const Names& names) {
    return are_paired(names) && std::ranges::all_of(rates, [&](const NicRate& rate) {
             return cannot_fill_a_link(rate) &&
                    rate.layer <= std::ranges::max(of_pairs_, {}, &NicRate::layer).layer;
           });
  };
  for (const auto& [group, rates] : groups) {
    const auto& [nodes, names] = group;
    if (adds_nothing(rates, names)) continue;
    judge(rates,
          are_paired(names) && names.size() == hosts.size() ? subject::LineRate{}
                                                            : subject::LineRate{nodes, names},
          names, assessment);
    judged.insert(judged.end(), names.begin(), names.end());
  }
  if (of_pairs_.empty() && groups.empty()) {
    assessment.coverage.push_back({subject::LineRate{}, CoverageStatus::untested,
                                   reason::NoBandwidthBetweenHosts{},
                                   hosts.empty() ? hosts_of_lone_fleet(assessment) : hosts});
  }
  return judged;
}

// The highest layer is the one that jobs use, and the test with the most NICs says most of it.
void Expectation::judge(std::vector<NicRate> rates, const subject::LineRate& subject,
                        const std::vector<std::string>& hosts, Assessment& assessment) {
  const double expected = options_.expected_GBps.value();
  const auto rank_of = [](const NicRate& rate) {
    return std::tuple{rate.layer, rate.nics, rate.GBps / rate.reach};
  };
  std::ranges::sort(rates, std::greater(), rank_of);
  const Layer layer = rates[0].layer;
  std::erase_if(rates, [&](const NicRate& rate) { return rate.layer != layer; });
  excuse_lagging_rings(rates, expected, assessment);
  const auto needed = [&](const NicRate& rate) { return needed_by(rate, expected); };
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
  reason::LineRateOpen open{expected};
  std::ranges::copy_if(rates, std::back_inserter(open.tests), [&](const NicRate& rate) {
    return rate.GBps < needed(rate) && (decisive == rates.end() || rate.test != decisive->test);
  });
  if (decisive == rates.end())
    return assessment.coverage.push_back({subject, CoverageStatus::untested, open, hosts});

  const double share = decisive->GBps / expected;
  const reason::LineRateReached reached{share, expected};
  if (auto& worst = assessment.basis.line_rate; !worst || share < worst->share) worst = reached;
  const bool passes = decisive->GBps >= needed(*decisive);
  assessment.coverage.push_back(passes && !open.tests.empty()
                                    ? CoverageItem{subject, CoverageStatus::partial, open}
                                    : CoverageItem{subject, CoverageStatus::tested, reached});
  if (share > thresholds.expected.wrong_unit.ratio &&
      !has_fact<warning::FarAboveLineRate>(assessment.warnings))
    assessment.warnings.emplace_back(warning::FarAboveLineRate{share});
  if (passes) return;
  std::vector<Sign> signs;
  if (decisive->test.op != Operation::bandwidth)
    signs = {sign::ThroughNics{decisive->nics, decisive->test}};
  assessment.faults.push_back(
      {.kind = FindingKind::group,
       .hosts = hosts,
       .endpoints = hosts,
       .layer = layer,
       .measured = decisive->GBps,
       .expected = expected,
       .pattern = pattern::BelowLineRate{},
       .signs = signs,
       .reach = static_cast<double>(hosts.size() * hosts.size()) * (1 - share),
       .blames_hosts = false});
}

}  // namespace commgauge
