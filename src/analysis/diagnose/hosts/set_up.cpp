// Preflight: ranks that are set up unlike the rest. These are warnings, since none proves a fault.
#include <algorithm>
#include <map>
#include <set>

#include "analysis/diagnose/hosts/hosts.hpp"
#include "analysis/matrix/thresholds.hpp"
#include "results/counters.hpp"
#include "results/numbers.hpp"
#include "results/statistics.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

using Ranks = std::vector<const RankInfo*>;
using Warnings = std::vector<std::string>;

constexpr std::string_view not_there = "unset";
constexpr const char* retransmitted = "tcp retransmitted";
constexpr const char* segments = "tcp sent";
constexpr const char* out_of_order = "tcp received out of order";
constexpr double least_retransmitted = 10;

std::string name_ranks(const Ranks& ranks, bool by_host) {
  std::vector<std::string> names;
  for (const RankInfo* rank : ranks) {
    std::string name = by_host ? rank->host : fmt::format("{}:{}", rank->host, rank->local_rank);
    if (names.empty() || names.back() != name) names.push_back(std::move(name));
  }
  return list_some(names, 6);
}

std::string_view value_of(const Facts& facts, const std::string& name) {
  const auto found = facts.find(name);
  return found == facts.end() ? not_there : found->second;
}

// Ranks are held against the same local rank elsewhere, since each may have its own GPU and NIC.
void compare(const Provenance& run, Facts RankInfo::*member, Warnings& warnings) {
  const bool by_host = run.hosts.size() > 1;
  std::map<int, Ranks> peers;
  std::set<std::string> names;
  for (const RankInfo& rank : run.ranks) {
    peers[by_host ? rank.local_rank : 0].push_back(&rank);
    for (const auto& fact : rank.*member) names.insert(fact.first);
  }
  names.erase("CUDA_VISIBLE_DEVICES");
  for (const std::string& name : names) {
    std::map<std::pair<std::string_view, std::string_view>, Ranks> odd;
    for (const auto& [place, ranks] : peers) {
      std::map<std::string_view, Ranks> holders;
      for (const RankInfo* rank : ranks) holders[value_of(rank->*member, name)].push_back(rank);
      if (member == &RankInfo::network) holders.erase(unknown_fact);
      if (holders.size() < 2) continue;
      const auto usual =
          std::ranges::max_element(holders, {}, [](const auto& h) { return h.second.size(); });
      // An interface that few hosts have is one of their own, such as a container's.
      if (member == &RankInfo::network && usual->first == not_there) continue;
      for (const auto& [value, theirs] : holders) {
        if (value != usual->first)
          std::ranges::copy(theirs, std::back_inserter(odd[{value, usual->first}]));
      }
    }
    for (auto& [values, ranks] : odd) {
      std::ranges::sort(ranks);
      warnings.push_back(fmt::format("{} is {} on {}, but {} elsewhere.", name, values.first,
                                     name_ranks(ranks, by_host), values.second));
    }
  }
}

void find_shared_cores(const Provenance& run, Warnings& warnings) {
  std::map<std::pair<std::string_view, std::string_view>, Ranks> by_binding;
  for (const RankInfo& rank : run.ranks) by_binding[{rank.host, rank.cpus}].push_back(&rank);
  Ranks sharing;
  for (const auto& [binding, ranks] : by_binding) {
    const auto cores = ranks.front()->cores;
    if (cores && ranks.size() > static_cast<std::size_t>(*cores))
      std::ranges::copy(ranks, std::back_inserter(sharing));
  }
  std::ranges::sort(sharing);
  if (sharing.empty()) return;
  warnings.push_back(fmt::format("Ranks share cores, which distorts their times: {}.",
                                 name_ranks(sharing, false)));
}

// NCCL moves data with a thread of its own, which needs a core beside the rank's.
void look_at_gpu_bindings(const Provenance& run, Warnings& warnings) {
  Ranks starved;
  Ranks far;
  for (const RankInfo& rank : run.ranks) {
    const Route* const route = route_of(&rank, true);
    if (route != nullptr && route->backend == BackendKind::nccl && !route->nics.empty() &&
        rank.cores == 1)
      starved.push_back(&rank);
    if (!rank.gpu || !rank.gpu->numa_node || rank.numa_nodes.empty()) continue;
    bool is_near = false;
    for (std::string_view rest = rank.numa_nodes; const auto first = take_number<int>(rest);) {
      const bool is_range = rest.starts_with('-');
      rest.remove_prefix(is_range ? 1 : 0);
      const auto last = is_range ? take_number<int>(rest) : first;
      is_near = is_near || (rank.gpu->numa_node >= first && rank.gpu->numa_node <= last);
      rest.remove_prefix(rest.starts_with(',') ? 1 : 0);
    }
    if (!is_near) far.push_back(&rank);
  }
  if (!starved.empty()) {
    warnings.push_back(
        fmt::format("These ranks have one core, which starves NCCL's network thread: {}. Give srun "
                    "--cpus-per-task=4 or more, or mpirun --bind-to none.",
                    name_ranks(starved, false)));
  }
  if (!far.empty()) {
    warnings.push_back(fmt::format(
        "These ranks are bound to another NUMA node than their GPU's: {}. inspect shows the CPUs "
        "that are near each.",
        name_ranks(far, false)));
  }
}

void find_unreadable(const Provenance& run, Warnings& warnings) {
  std::map<std::string, Ranks> unreadable;
  for (const RankInfo& rank : run.ranks) {
    if (!rank.cores) unreadable["the core binding"].push_back(&rank);
    if (run.hosts.size() == 1) continue;
    for (const Facts* facts : {&run.network, &rank.network, &rank.counters}) {
      for (const auto& [name, value] : *facts) {
        if (value == unknown_fact) unreadable[name].push_back(&rank);
      }
    }
  }
  std::map<std::string, std::vector<std::string>> by_hosts;
  for (const auto& [name, ranks] : unreadable) by_hosts[name_ranks(ranks, true)].push_back(name);
  for (const auto& [hosts, names] : by_hosts) {
    warnings.push_back(
        fmt::format("Unknown, since it could not be read on {}: {}.", hosts, list_some(names, 4)));
  }
}

double rise_of(const RankInfo& rank, const std::string& name) {
  return number_in<double>(value_of(rank.counters, name)).value_or(0);
}

using Rises = std::vector<std::pair<double, std::string>>;

std::string list_rises(Rises rises) {
  std::ranges::stable_sort(rises, std::greater(), [](const auto& rise) { return rise.first; });
  std::vector<std::string> items;
  for (auto& rise : rises) items.push_back(std::move(rise.second));
  return list_some(items, 4);
}

void report_counters(const Provenance& run, Warnings& warnings) {
  std::map<std::string, Rises> risen;
  for (const RankInfo& rank : run.ranks) {
    for (const auto& [name, text] : rank.counters) {
      if (name.starts_with("tcp ") || rise_of(rank, name) <= 0) continue;
      risen[name].emplace_back(rise_of(rank, name), fmt::format("{} by {}", rank.host, text));
    }
  }
  for (auto& [name, rises] : risen) {
    const PortCounter* const known =
        port_counter(std::string_view(name).substr(name.rfind(' ') + 1));
    if (known != nullptr && known->kind == CounterKind::congestion) {
      std::vector<double> all(std::max(run.hosts.size(), rises.size()));
      std::ranges::transform(rises, all.begin(), [](const auto& rise) { return rise.first; });
      const double limit = std::max(thresholds.congestion.least,
                                    thresholds.congestion.above_usual.ratio * median(all));
      std::erase_if(rises, [&](const auto& rise) { return rise.first < limit; });
    }
    if (rises.empty()) continue;
    warnings.push_back(
        fmt::format("The counter {} rose during the run: {}.", name, list_rises(rises)));
  }
}

// It is the senders that retransmit. The host that loses their packets gets the rest out of order,
// and is the only one that need not retransmit.
const RankInfo* host_that_loses(const Ranks& hosts) {
  const auto count = [](const char* name) {
    return [name](const RankInfo* host) { return rise_of(*host, name); };
  };
  std::vector<double> repeats(hosts.size());
  std::ranges::transform(hosts, repeats.begin(), count(retransmitted));
  std::ranges::sort(repeats, std::greater());
  if (hosts.size() < 3 || repeats[1] < repeats[0] / 10 || repeats[1] == 0) return nullptr;
  double disorder = 0;
  for (const RankInfo* host : hosts) disorder += rise_of(*host, out_of_order);
  if (disorder > 0) {
    const RankInfo* const worst = std::ranges::max(hosts, {}, count(out_of_order));
    return rise_of(*worst, out_of_order) > thresholds.host.least_bad_share * disorder ? worst
                                                                                      : nullptr;
  }
  return repeats.back() < repeats[repeats.size() - 2] / 4
             ? std::ranges::min(hosts, {}, count(retransmitted))
             : nullptr;
}

void report_loss(const Provenance& run, Warnings& warnings) {
  Ranks hosts;
  Rises lossy;
  double total = 0;
  double most_sent = 0;
  for (const RankInfo& rank : run.ranks) {
    if (rank.counters.empty()) continue;
    hosts.push_back(&rank);
    const double rise = rise_of(rank, retransmitted);
    const double sent = std::max(rise_of(rank, segments), rise);
    total += rise;
    most_sent = std::max(most_sent, sent);
    if (rise > least_retransmitted && rise > thresholds.retransmitted_share * sent)
      lossy.emplace_back(rise / sent,
                         fmt::format("{} {} ({:.2g}%)", rank.host, rise, 100 * rise / sent));
  }
  // Towards one host of many, each sender loses only a little.
  const RankInfo* const receiver = host_that_loses(hosts);
  if (receiver != nullptr &&
      total > std::max(6 * least_retransmitted, thresholds.lost_share * most_sent)) {
    warnings.push_back(
        fmt::format("Packets are being lost on the way to {}: TCP retransmitted {} segments. "
                    "Check its cable, NIC and switch port.",
                    receiver->host, total));
  } else if (!lossy.empty()) {
    warnings.push_back(fmt::format("TCP retransmitted segments, so packets are being lost: {}.",
                                   list_rises(lossy)));
  }
}

}  // namespace

void compare_network_facts(const Provenance& run, Diagnosis& diagnosis) {
  compare(run, &RankInfo::network, diagnosis.warnings);
}

void examine_set_up(const Provenance& run, Diagnosis& diagnosis) {
  for (const auto member : {&RankInfo::libraries, &RankInfo::settings, &RankInfo::network}) {
    compare(run, member, diagnosis.warnings);
  }
  find_shared_cores(run, diagnosis.warnings);
  look_at_gpu_bindings(run, diagnosis.warnings);
  report_counters(run, diagnosis.warnings);
  report_loss(run, diagnosis.warnings);
  find_unreadable(run, diagnosis.warnings);
}

}  // namespace commgauge
