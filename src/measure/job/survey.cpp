#include "measure/job/survey.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <utility>

#include "formats/json/host_text.hpp"
#include "host/interfaces.hpp"
#include "host/nccl_log.hpp"
#include "host/settings.hpp"
#include "measure/coordination/clock.hpp"

#include "measure/job/binding.hpp"

namespace commgauge {
namespace {

std::vector<RankInfo> gather_infos(const Control& control, const RankInfo& own) {
  std::vector<RankInfo> ranks;
  for (const std::string& text : control.gather(json_of(own)))
    ranks.push_back(rank_from_json(text));
  return ranks;
}

Facts read_settings() {
  Facts settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    const std::string_view value = text.substr(std::min(name.size() + 1, text.size()));
    if (is_recorded_setting(name)) settings.emplace(name, value);
  }
  return settings;
}

Facts read_slurm() {
  Facts slurm;
  for (const auto& [key, variable] : {std::pair{"job_id", "SLURM_JOB_ID"},
                                      {"cluster", "SLURM_CLUSTER_NAME"},
                                      {"partition", "SLURM_JOB_PARTITION"},
                                      {"nodes", "SLURM_JOB_NUM_NODES"},
                                      {"nodes", "SLURM_NNODES"},
                                      {"tasks", "SLURM_NTASKS"}}) {
    if (const char* value = std::getenv(variable)) slurm.emplace(key, value);
  }
  return slurm;
}

// Takes out what all ranks share, and leaves the rest with each rank.
Facts take_shared(std::vector<RankInfo>& ranks, Facts RankInfo::*member) {
  if (ranks.empty()) return {};
  Facts shared = ranks.front().*member;
  std::erase_if(shared, [&](const auto& fact) {
    return std::ranges::any_of(ranks, [&](const RankInfo& rank) {
      const auto theirs = (rank.*member).find(fact.first);
      return theirs == (rank.*member).end() || theirs->second != fact.second;
    });
  });
  for (RankInfo& rank : ranks) {
    std::erase_if(rank.*member, [&](const auto& fact) { return shared.contains(fact.first); });
  }
  return shared;
}

}  // namespace

Provenance survey(RankContext& context) {
  context.watchdog.expect({"start-up (comparing the ranks' settings)"});
  RankInfo& self = context.self;
  if (!is_simulated()) {
    read_binding(self);
    self.network = read_interfaces(context.sysfs);
  }
  self.libraries.insert(context.membership.library());
  if (utsname system{}; uname(&system) == 0) self.libraries["kernel"] = system.release;
  self.settings = read_settings();

  // A gather pads every text to the longest, so the few long ones go apart.
  const RankInfo of_host{.hardware = std::exchange(self.hardware, std::nullopt)};
  Provenance run{.hosts = context.roster.hosts(),
                 .ranks = gather_infos(context.control, self),
                 .slurm = read_slurm()};
  if (const auto firsts =
          context.control.split(self.local_rank == 0 ? std::optional(0) : std::nullopt, 0)) {
    for (std::size_t host = 0; RankInfo & theirs : gather_infos(*firsts, of_host)) {
      const int first = context.roster.ranks_by_host()[host++].front();
      run.ranks[static_cast<std::size_t>(first)].hardware = std::move(theirs.hardware);
    }
    if (!is_simulated()) self.counters = read_counters(context.sysfs);
  }
  run.libraries = take_shared(run.ranks, &RankInfo::libraries);
  run.settings = take_shared(run.ranks, &RankInfo::settings);
  run.network = take_shared(run.ranks, &RankInfo::network);
  return run;
}

// "spine.leaf.node" and "switch.switch.node". A node's name may have dots of its own.
Topology gather_switches(const RankContext& context) {
  const char* const address = std::getenv("SLURM_TOPOLOGY_ADDR");
  const char* const pattern = std::getenv("SLURM_TOPOLOGY_ADDR_PATTERN");
  std::istringstream names(address == nullptr ? "" : address);
  std::istringstream kinds(pattern == nullptr ? "" : pattern);
  std::string leaf;
  for (std::string kind, name; std::getline(kinds, kind, '.') && std::getline(names, name, '.');) {
    if (kind != "node" && !name.empty()) leaf = name;
  }
  const std::vector<std::string> leaves = context.control.gather(leaf);
  // One switch for all is what a site writes that has not described its fabric.
  if (leaves.empty() || std::ranges::count(leaves, "") > 0 ||
      std::ranges::count(leaves, leaf) == std::ssize(leaves))
    return {};
  Topology topology;
  for (int rank = 0; const std::string& theirs : leaves)
    topology.emplace(context.roster.host(rank++), theirs);
  return topology;
}

void share_routes(RankContext& context) {
  std::vector<Route>& routes = context.self.routes;
  if (const auto nccl = nccl_route()) {
    std::erase_if(routes, [](const Route& old) { return old.backend == BackendKind::nccl; });
    routes.push_back(*nccl);
  }
  std::vector<std::vector<Route>> by_rank;
  for (RankInfo& rank : gather_infos(context.control, {.routes = routes}))
    by_rank.push_back(std::move(rank.routes));
  context.recorder.routes(std::move(by_rank));
}

std::vector<RankInfo> gather_disturbances(RankContext& context,
                                          const std::optional<ProcessorTime>& processor) {
  context.watchdog.expect({"reading the error counters"});
  RankInfo own{.processor = processor};
  if (const Facts& before = context.self.counters; !before.empty())
    own.counters = rise_between(before, read_counters(context.sysfs));
  return gather_infos(context.control, own);
}

}  // namespace commgauge
