#include <algorithm>
#include <map>
#include <set>

#include "analysis/diagnose/hosts/hosts.hpp"
#include "analysis/matrix/thresholds.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

struct Inventory {
  std::size_t ranks = 0;
  std::set<std::string> gpus;
  std::string problem;
  std::optional<HostMap> map;
  bool has_found_any = false;
  bool is_shown_none = false;

  [[nodiscard]] std::size_t installed() const { return map ? map->gpus().size() : 0; }
  [[nodiscard]] bool are_all_hidden() const {
    return gpus.empty() && installed() > 0 && is_shown_none;
  }
  [[nodiscard]] GpuSearch search() const { return {ranks, gpus.size(), problem}; }
};

using Inventories = std::map<std::string, Inventory, ByName>;

Inventories inventories_of(const Provenance& run) {
  Inventories hosts;
  for (const RankInfo& rank : run.ranks) {
    Inventory& inventory = hosts[rank.host];
    ++inventory.ranks;
    if (rank.gpu && rank.no_gpu.empty()) inventory.gpus.insert(rank.gpu->uuid);
    if (!rank.no_gpu.empty()) {
      inventory.problem = rank.no_gpu;
      inventory.is_shown_none = rank.driver_shows_no_gpu == true;
    }
    inventory.has_found_any = inventory.has_found_any || rank.gpu;
    if (rank.hardware) inventory.map.emplace(*rank.hardware);
  }
  return hosts;
}

// GPUs that the hosts have, and that no rank tested.
void cover_gpus(const Provenance& run, const Inventories& hosts, Assessment& assessment) {
  const auto on_gpus = [](const PlannedStage& stage) { return stage.memory != MemoryKind::host; };
  const bool were_tested = std::ranges::any_of(run.plan, on_gpus);
  const bool were_sought = std::ranges::any_of(
      run.ranks, [](const RankInfo& rank) { return rank.gpu || !rank.no_gpu.empty(); });
  // Launches that are alike say it once.
  const auto add = [&]<class Fact>(CoverageStatus status, const Fact& fact, const Names& lacking) {
    const auto is_same = [&](const CoverageItem& item) {
      const Fact* const theirs = fact_in<Fact>(item.reason);
      return theirs != nullptr && *theirs == fact && item.hosts == lacking;
    };
    if (std::ranges::none_of(assessment.coverage, is_same))
      assessment.coverage.push_back({HostPart::gpus, status, fact, lacking});
  };
  if (!were_sought) return add(CoverageStatus::absent, reason::GpusLeftOut{}, {});

  Names lacking;
  std::optional<reason::GpusWithoutRank> worst;
  for (const auto& [host, one] : hosts) {
    const auto own = run.criteria && run.criteria->gpus
                         ? static_cast<std::size_t>(*run.criteria->gpus)
                         : one.installed();
    if (!one.map || (were_tested ? one.gpus.size() >= own : own == 0 && !one.has_found_any))
      continue;
    lacking.push_back(host);
    if (worst && (!worst->search.recorded_problem.empty() || one.problem.empty())) continue;
    worst = {host, std::max(one.installed(), one.gpus.size()), one.search(),
             std::max({own, one.gpus.size(), std::size_t{1}}), were_tested};
  }
  if (worst) return add(CoverageStatus::untested, *worst, lacking);
  if (!were_tested &&
      std::ranges::any_of(hosts, [](const auto& host) { return !host.second.problem.empty(); }))
    add(CoverageStatus::absent, reason::RanksWithoutGpu{}, {});
}

// GPUs that no host has are no fault. Those that only some hosts lack are.
void find_missing_gpus(const Provenance& run, const Inventories& hosts, Assessment& assessment) {
  std::size_t most = 0;
  for (const auto& entry : hosts) most = std::max(most, entry.second.gpus.size());
  for (const auto& [host, inventory] : hosts) {
    const std::size_t expected = std::min(most, inventory.ranks);
    if (inventory.are_all_hidden()) continue;
    if (inventory.gpus.size() >= expected && (inventory.problem.empty() || most == 0)) continue;
    assessment.faults.push_back({.hosts = {host},
                                 .endpoints = {host},
                                 .symptom = Symptom::unreachable,
                                 .layer = Layer::gpu_copies,
                                 .pattern = pattern::MissingGpus{},
                                 .signs = {inventory.search()},
                                 .reach = static_cast<double>(run.hosts.size())});
  }
}

void find_slow_copies(const Results& results, Assessment& assessment) {
  std::map<std::pair<Operation, std::string_view>, std::vector<const Record*>> tests;
  for (const Record& record : results.records) {
    if (family_of(record.op) == Family::copy && !record.src.empty() && algbw_GBps(record))
      tests[{record.op, record.method->test.view()}].push_back(&record);
  }
  std::map<std::string_view, Fault> slow;
  for (const auto& [key, records] : tests) {
    const Operation op = key.first;
    std::map<Bytes, std::vector<double>> rates;
    for (const Record* record : records)
      rates[record->bytes].push_back(algbw_GBps(*record).value_or(0));
    const auto& [bytes, largest] = *rates.rbegin();
    const double typical = order_statistic(largest, 0.5);
    assessment.tiers.push_back(
        {.layer = Layer::gpu_copies,
         .kind = op == Operation::host_to_device ? TierKind::to_gpu : TierKind::from_gpu,
         .local = true,
         .pairs = largest.size(),
         .GBps = typical,
         .test = {.label = records.front()->method->test}});
    if (key == tests.begin()->first) {
      assessment.coverage.push_back(
          largest.size() > 1
              ? CoverageItem{Layer::gpu_copies, CoverageStatus::tested,
                             reason::CopiesJudged{largest.size()}}
              : CoverageItem{Layer::gpu_copies, CoverageStatus::absent, reason::LoneGpu{}});
    }
    for (const Record* record : records) {
      const double rate = algbw_GBps(*record).value_or(0);
      if (record->bytes != bytes || rate >= thresholds.gpu_copies.share() * typical) continue;
      const Direction direction =
          op == Operation::host_to_device ? Direction::receive : Direction::send;
      const auto [entry, is_new] = slow.try_emplace(
          record->src.view(),
          Fault{.hosts = {std::string(record->src.host().view())},
                .endpoints = {record->src.str()},
                .direction = direction,
                .layer = Layer::gpu_copies,
                .measured = rate,
                .expected = typical,
                .pattern = pattern::SlowCopies{record->src.str()},
                .reach = static_cast<double>(largest.size()) * (1 - rate / typical)});
      if (entry->second.direction != direction) entry->second.direction = Direction::both;
    }
  }
  for (auto& [endpoint, fault] : slow) assessment.faults.push_back(std::move(fault));
}

}  // namespace

void examine_gpus(const Results& results, Assessment& assessment) {
  for (const Provenance& run : results.provenance) {
    const Inventories hosts = inventories_of(run);
    find_missing_gpus(run, hosts, assessment);
    if (!run.plan.empty() && !hosts.empty()) cover_gpus(run, hosts, assessment);
  }
  find_slow_copies(results, assessment);
}

}  // namespace commgauge
