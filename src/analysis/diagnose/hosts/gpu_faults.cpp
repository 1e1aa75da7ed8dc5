#include <algorithm>
#include <map>
#include <set>

#include "analysis/diagnose/hosts/hosts.hpp"
#include "analysis/matrix/thresholds.hpp"
#include "results/statistics.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

struct Inventory {
  std::size_t ranks = 0;
  std::set<std::string> gpus;
  std::string problem;
  std::optional<HostMap> map;
  bool has_found_any = false;

  [[nodiscard]] std::size_t installed() const { return map ? map->gpus().size() : 0; }
  [[nodiscard]] bool are_all_hidden() const {
    return gpus.empty() && installed() > 0 && problem.find("shows no device") != std::string::npos;
  }
};

using Inventories = std::map<std::string, Inventory, ByName>;

Inventories inventories_of(const Provenance& run) {
  Inventories hosts;
  for (const RankInfo& rank : run.ranks) {
    Inventory& inventory = hosts[rank.host];
    ++inventory.ranks;
    if (rank.gpu && rank.no_gpu.empty()) inventory.gpus.insert(rank.gpu->uuid);
    if (!rank.no_gpu.empty()) inventory.problem = rank.no_gpu;
    inventory.has_found_any = inventory.has_found_any || rank.gpu;
    if (rank.hardware) inventory.map.emplace(*rank.hardware);
  }
  return hosts;
}

// GPUs that the hosts have, and that no rank tested.
void cover_gpus(const Provenance& run, const Inventories& hosts, Diagnosis& diagnosis) {
  const auto on_gpus = [](const PlannedStage& stage) { return stage.memory != MemoryKind::host; };
  const bool were_tested = std::ranges::any_of(run.plan, on_gpus);
  const bool were_sought = std::ranges::any_of(
      run.ranks, [](const RankInfo& rank) { return rank.gpu || !rank.no_gpu.empty(); });
  const auto add = [&](const Coverage& entry) {
    if (std::ranges::count(diagnosis.coverage, entry) == 0) diagnosis.coverage.push_back(entry);
  };
  if (!were_sought) return add({"GPUs", CoverageStatus::absent, "--memory host left them out."});

  Coverage entry{"GPUs"};
  const Inventory* worst = nullptr;
  std::size_t wanted = 0;
  for (const auto& [host, one] : hosts) {
    const auto own = run.criteria && run.criteria->gpus
                         ? static_cast<std::size_t>(*run.criteria->gpus)
                         : one.installed();
    if (!one.map || (were_tested ? one.gpus.size() >= own : own == 0 && !one.has_found_any))
      continue;
    entry.hosts.push_back(host);
    if (worst != nullptr && (!worst->problem.empty() || one.problem.empty())) continue;
    worst = &one;
    wanted = std::max({own, one.gpus.size(), std::size_t{1}});
    entry.reason = fmt::format("{} has {}, and its {} found {}{}{}.", host,
                               count_of(std::max(one.installed(), one.gpus.size()), "GPU"),
                               count_of(one.ranks, "rank"), one.gpus.size(),
                               one.problem.empty() ? "" : ": ", one.problem);
  }
  if (worst == nullptr) {
    if (!were_tested &&
        std::ranges::any_of(hosts, [](const auto& host) { return !host.second.problem.empty(); }))
      add({"GPUs", CoverageStatus::absent, "Not every rank found one."});
    return;
  }
  if (!were_tested && worst->problem.empty()) entry.reason += " None was tested, as the notes say.";
  entry.reason += fmt::format(
      " Start a rank for each: srun --ntasks-per-node={0} --gpus-per-node={0} --cpus-per-task=4, "
      "mpirun --map-by ppr:{0}:node --bind-to none, or torchrun --nproc_per_node {0}. --gpus N "
      "tests fewer, and --memory host none.",
      wanted);
  add(entry);
}

// GPUs that no host has are no fault. Those that only some hosts lack are.
void find_missing_gpus(const Provenance& run, const Inventories& hosts, Diagnosis& diagnosis) {
  std::size_t most = 0;
  for (const auto& entry : hosts) most = std::max(most, entry.second.gpus.size());
  for (const auto& [host, inventory] : hosts) {
    const std::size_t expected = std::min(most, inventory.ranks);
    if (inventory.are_all_hidden()) continue;
    if (inventory.gpus.size() >= expected && (inventory.problem.empty() || most == 0)) continue;
    diagnosis.findings.push_back(
        {.hosts = {host},
         .endpoints = {host},
         .symptom = Symptom::unreachable,
         .layer = Layer::gpu_copies,
         .summary = fmt::format("{} is missing GPUs that other ranks have", host),
         .evidence = fmt::format("its {} found {}{}{}", count_of(inventory.ranks, "rank"),
                                 count_of(inventory.gpus.size(), "GPU"),
                                 inventory.problem.empty() ? "" : ": ", inventory.problem),
         .next_step =
             fmt::format("Run nvidia-smi on {}, and look for Xid errors in its kernel log.", host),
         .reach = static_cast<double>(run.hosts.size())});
  }
}

void find_slow_copies(const Results& results, Diagnosis& diagnosis) {
  std::map<std::pair<Operation, std::string_view>, std::vector<const Record*>> tests;
  for (const Record& record : results.records) {
    if (family_of(record.op) == Family::copy && !record.src.empty() && algbw_GBps(record))
      tests[{record.op, record.test.view()}].push_back(&record);
  }
  std::map<std::string_view, Finding> slow;
  for (const auto& [key, records] : tests) {
    const auto [op, test] = key;
    std::map<Bytes, std::vector<double>> rates;
    for (const Record* record : records)
      rates[record->bytes].push_back(algbw_GBps(*record).value_or(0));
    const auto& [bytes, largest] = *rates.rbegin();
    const double typical = order_statistic(largest, 0.5);
    diagnosis.tiers.push_back(
        {Layer::gpu_copies,
         fmt::format("{} the GPU{}{}", op == Operation::host_to_device ? "to" : "from",
                     test.empty() ? "" : ", ", test),
         true, largest.size(), typical});
    if (key == tests.begin()->first) {
      diagnosis.coverage.push_back(
          largest.size() > 1
              ? Coverage{std::string(name_of(Layer::gpu_copies)), CoverageStatus::tested,
                         fmt::format("{}, each against the others.",
                                     count_of(largest.size(), "GPU"))}
              : Coverage{std::string(name_of(Layer::gpu_copies)), CoverageStatus::absent,
                         "One GPU has no other to be held against."});
    }
    for (const Record* record : records) {
      const double rate = algbw_GBps(*record).value_or(0);
      if (record->bytes != bytes || rate >= thresholds.gpu_copies.share() * typical) continue;
      const Direction direction =
          op == Operation::host_to_device ? Direction::receive : Direction::send;
      const auto [entry, is_new] = slow.try_emplace(
          record->src.view(),
          Finding{.hosts = {std::string(host_of(record->src.view()))},
                  .endpoints = {record->src.str()},
                  .direction = direction,
                  .layer = Layer::gpu_copies,
                  .measured = rate,
                  .expected = typical,
                  .reach = static_cast<double>(largest.size()) * (1 - rate / typical)});
      if (entry->second.direction != direction) entry->second.direction = Direction::both;
    }
  }
  for (auto& [endpoint, finding] : slow) {
    finding.summary = fmt::format(
        "The GPU of {} is slow to copy {} host memory", endpoint,
        std::array{"to", "from", "to and from"}.at(static_cast<std::size_t>(finding.direction)));
    finding.next_step =
        "Check that GPU's PCIe generation and width with nvidia-smi -q, and the rank's NUMA "
        "binding.";
    diagnosis.findings.push_back(std::move(finding));
  }
}

}  // namespace

void examine_gpus(const Results& results, Diagnosis& diagnosis) {
  for (const Provenance& run : results.provenance) {
    const Inventories hosts = inventories_of(run);
    find_missing_gpus(run, hosts, diagnosis);
    if (!run.plan.empty() && !hosts.empty()) cover_gpus(run, hosts, diagnosis);
  }
  find_slow_copies(results, diagnosis);
}

}  // namespace commgauge
