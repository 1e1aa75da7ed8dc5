#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "analysis/diagnose/hosts/copy_placement.hpp"
#include "analysis/diagnose/hosts/fleet_standard.hpp"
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
  const auto has_problem = [](const auto& host) { return !host.second.problem.empty(); };
  const auto is_known = [](const auto& host) { return host.second.map.has_value(); };
  if (!were_tested && std::ranges::any_of(hosts, has_problem))
    add(CoverageStatus::absent, reason::RanksWithoutGpu{std::ranges::all_of(hosts, is_known)}, {});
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

// Holds the copies of each GPU against those of the same test, and of the same model if a log says.
class CopyExamination {
 public:
  CopyExamination(const Results& results, Assessment& assessment)
      : assessment_(assessment), placements_(results) {
    for (const Record& record : results.records) {
      if (family_of(record.op) != Family::copy || record.src.empty() || !algbw_GBps(record))
        continue;
      const bool is_log = !record.method->tool.empty();
      tests_[{record.method->concurrent.value_or(1), record.op, record.method->test.view(),
              is_log ? gpu_model_of(run_of(results, record.run)) : ""}]
          .push_back(&record);
    }
  }

  void run() {
    if (tests_.empty()) return;
    std::size_t gpus = 0;
    for (auto& [key, records] : tests_) {
      const Bytes largest = std::ranges::max(records, {}, &Record::bytes)->bytes;
      std::erase_if(records, [&](const Record* record) { return record->bytes != largest; });
      gpus = std::max(gpus, records.size());
      judge(records);
    }
    assessment_.coverage.push_back(
        gpus > 1
            ? CoverageItem{Layer::gpu_copies, CoverageStatus::tested, reason::CopiesJudged{gpus}}
            : CoverageItem{Layer::gpu_copies, CoverageStatus::absent, reason::LoneGpu{}});
    for (auto& [endpoint, fault] : slow_) {
      unproven_.erase(std::string(endpoint));
      maybe_far_.erase(std::string(endpoint));
      assessment_.faults.push_back(std::move(fault));
    }
    leave_untested<reason::SlowOnlyInCompany>(unproven_);
    leave_untested<reason::SlowFromFarMemory>(maybe_far_);
  }

 private:
  using Records = std::vector<const Record*>;

  static double rate_of(const Record* record) { return algbw_GBps(*record).value_or(0); }

  static double median_rate_of(const Records& records) {
    std::vector<double> rates;
    for (const Record* record : records) rates.push_back(rate_of(record));
    return order_statistic(rates, 0.5);
  }

  template <class Fact>
  void leave_untested(const Hosts& endpoints) {
    if (endpoints.empty()) return;
    Names hosts;
    for (const Endpoint endpoint : endpoints) add_once(hosts, endpoint.host().str());
    assessment_.coverage.push_back({Layer::gpu_copies, CoverageStatus::untested,
                                    Fact{{endpoints.begin(), endpoints.end()}}, hosts});
  }

  // Of one GPU of each host.
  static std::map<std::string_view, double> mean_rates_of(const Records& records) {
    std::map<std::string_view, double> means;
    std::map<std::string_view, double> counts;
    for (const Record* record : records) {
      means[record->src.host().view()] += rate_of(record);
      ++counts[record->src.host().view()];
    }
    for (auto& [host, mean] : means) mean /= counts[host];
    return means;
  }

  void judge(const Records& records) {
    const Record& first = *records.front();
    std::map<CopyPlacement, Records> groups;
    for (const Record* record : records) groups[placements_.of(*record)].push_back(record);
    const Records near = std::exchange(groups[{CopyPlacement::Kind::near}], {});
    // Far copies must not lower the standard, though they may raise it.
    const double typical =
        std::max(median_rate_of(records), near.empty() ? 0 : median_rate_of(near));
    assessment_.tiers.push_back(
        {.layer = Layer::gpu_copies,
         .kind = first.op == Operation::host_to_device ? TierKind::to_gpu : TierKind::from_gpu,
         .local = true,
         .pairs = records.size(),
         .GBps = typical,
         .test = {.label = first.method->test}});
    if (!near.empty()) judge_near(near, typical);
    for (const auto& [placement, group] : groups) judge_far(placement, group, typical);
  }

  // The GPUs of one socket may share a fault, so only another host shows what that distance costs.
  void judge_far(const CopyPlacement& placement, const Records& records, double typical) {
    const bool has_peers =
        placement.kind == CopyPlacement::Kind::far && mean_rates_of(records).size() > 1;
    const double standard = has_peers ? std::min(median_rate_of(records), typical) : typical;
    for (const Record* record : records) {
      if (rate_of(record) >= thresholds.gpu_copies.share() * standard) continue;
      if (has_peers) {
        blame(*record, standard, records.size(), false);
      } else {
        maybe_far_.insert(record->src.str());
      }
    }
  }

  void judge_near(const Records& records, double typical) {
    const Record& first = *records.front();
    const double limit = thresholds.gpu_copies.share();
    const auto means = mean_rates_of(records);
    std::vector<double> of_hosts;
    for (const auto& [host, mean] : means) of_hosts.push_back(mean);
    const double typical_host = order_statistic(of_hosts, 0.5);
    // Among the logs of many hosts, the faster ones set the standard even if they are few.
    const double fast_host =
        of_hosts.size() > 2 && !first.method->tool.empty() && std::ranges::min(of_hosts) > 0
            ? fleet_standard(of_hosts, 1 - limit).GBps
            : typical_host;
    const bool are_most_slow = typical_host < limit * fast_host;
    const double standard = are_most_slow ? fast_host : typical;
    const bool has_company = first.method->concurrent > 1;
    for (const Record* record : records) {
      if (!has_company) seen_alone_.emplace(record->op, record->src.view());
      if (rate_of(record) >= limit * standard) continue;
      // GPUs that compete do not share evenly, so only what they get together tells.
      if (!has_company || means.at(record->src.host().view()) <
                              limit * (are_most_slow ? fast_host : typical_host)) {
        blame(*record, standard, records.size(), rate_of(record) >= limit * typical);
      } else if (!seen_alone_.contains({record->op, record->src.view()})) {
        unproven_.insert(record->src.str());
      }
    }
  }

  void blame(const Record& record, double standard, std::size_t gpus, bool is_like_most) {
    const double rate = rate_of(&record);
    const Direction direction =
        record.op == Operation::host_to_device ? Direction::receive : Direction::send;
    const auto [entry, is_new] = slow_.try_emplace(
        record.src.view(), Fault{.hosts = {std::string(record.src.host().view())},
                                 .endpoints = {record.src.str()},
                                 .direction = direction,
                                 .layer = Layer::gpu_copies,
                                 .measured = rate,
                                 .expected = standard,
                                 .pattern = pattern::SlowCopies{record.src.str()},
                                 .reach = static_cast<double>(gpus) * (1 - rate / standard)});
    Fault& fault = entry->second;
    if (fault.direction != direction) fault.direction = Direction::both;
    if (is_new && is_like_most) {
      fault.alternative =
          alternative::UnlikeConditions{alternative::UnlikeConditions::Kind::most_are_slow};
    }
  }

  Assessment& assessment_;
  CopyPlacements placements_;
  // By how many GPUs copied at once, so that those which ran alone come first.
  std::map<std::tuple<int, Operation, std::string_view, std::string>, Records> tests_;
  std::set<std::pair<Operation, std::string_view>> seen_alone_;
  std::map<std::string_view, Fault> slow_;
  Hosts unproven_;
  Hosts maybe_far_;
};

}  // namespace

void examine_gpus(const Results& results, Assessment& assessment) {
  for (const Provenance& run : results.provenance) {
    const Inventories hosts = inventories_of(run);
    find_missing_gpus(run, hosts, assessment);
    if (!run.plan.empty() && !hosts.empty()) cover_gpus(run, hosts, assessment);
  }
  CopyExamination(results, assessment).run();
}

}  // namespace commgauge
