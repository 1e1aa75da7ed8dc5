// Preflight: ranks that are set up unlike the rest. These are warnings, since none proves a fault.
#include <algorithm>
#include <map>

#include "analysis/diagnose/hosts/differences.hpp"
#include "analysis/diagnose/hosts/hosts.hpp"
#include "results/numbers.hpp"

namespace commgauge {
namespace {

using Ranks = std::vector<const RankInfo*>;
using Warnings = std::vector<Warning>;

Names endpoints_of_ranks(const Ranks& ranks) {
  Names names;
  for (const RankInfo* rank : ranks) names.push_back(endpoint_of_rank(*rank));
  return names;
}

// Ranks are held against the same local rank elsewhere, since each may have its own GPU and NIC.
std::vector<SetUpOfOne> set_ups_in(const Provenance& run, Facts RankInfo::*member) {
  const bool by_host = run.hosts.size() > 1;
  std::vector<SetUpOfOne> set_ups;
  for (const RankInfo& rank : run.ranks) {
    SetUpOfOne& own = set_ups.emplace_back(by_host ? SetUpOfOne{rank.host, rank.local_rank}
                                                   : SetUpOfOne{endpoint_of_rank(rank)});
    for (const auto& [name, value] : rank.*member) {
      // These are meant to differ.
      if (name != "CUDA_VISIBLE_DEVICES" && name != "NCCL_HOSTID")
        own.values[{.name = name}] = {value};
    }
  }
  return set_ups;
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
  if (!sharing.empty()) warnings.emplace_back(warning::SharedCores{endpoints_of_ranks(sharing)});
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
  if (!starved.empty())
    warnings.emplace_back(warning::StarvedNcclThread{endpoints_of_ranks(starved)});
  if (!far.empty()) warnings.emplace_back(warning::BoundFarFromGpu{endpoints_of_ranks(far)});
}

void find_unreadable(const Provenance& run, Warnings& warnings) {
  Names unbound;
  std::map<std::string, Names> unreadable;
  for (const RankInfo& rank : run.ranks) {
    const auto add_host = [&](Names& hosts) {
      if (hosts.empty() || hosts.back() != rank.host) hosts.push_back(rank.host);
    };
    if (!rank.cores) add_host(unbound);
    if (run.hosts.size() == 1) continue;
    for (const Facts* facts : {&run.network, &rank.network, &rank.counters}) {
      for (const auto& [name, value] : *facts) {
        if (value == unknown_fact) add_host(unreadable[name]);
      }
    }
  }
  std::map<Names, Names> by_hosts;
  for (const auto& [name, hosts] : unreadable) by_hosts[hosts].push_back(name);
  if (!unbound.empty()) by_hosts.try_emplace(unbound);
  for (const auto& [hosts, names] : by_hosts)
    warnings.emplace_back(warning::UnreadableSetUp{hosts, names, hosts == unbound});
}

}  // namespace

void examine_set_up(const Provenance& run, Assessment& assessment) {
  Warnings& warnings = assessment.warnings;
  warn_of_differences(set_ups_in(run, &RankInfo::libraries), Items::of_software, warnings);
  warn_of_differences(set_ups_in(run, &RankInfo::settings), Items::of_software, warnings);
  warn_of_differences(set_ups_in(run, &RankInfo::network), Items::of_devices, warnings);
  find_shared_cores(run, warnings);
  look_at_gpu_bindings(run, warnings);
  find_unreadable(run, warnings);
}

}  // namespace commgauge
