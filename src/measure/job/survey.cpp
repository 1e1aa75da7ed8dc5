#include "measure/job/survey.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "host/interfaces.hpp"
#include "host/settings.hpp"
#include "measure/coordination/clock.hpp"
#include "measure/coordination/membership.hpp"
#include "measure/job/binding.hpp"
#include "results/numbers.hpp"

namespace commgauge {
namespace {

// Names and values, each ended by a zero byte.
std::string pack(const Facts& facts) {
  std::string text;
  for (const auto& [name, value] : facts) text.append(name).append(1, '\0').append(value) += '\0';
  return text;
}

Facts unpack(const std::string& text) {
  Facts facts;
  std::istringstream in(text);
  for (std::string name; std::getline(in, name, '\0');) std::getline(in, facts[name], '\0');
  return facts;
}

Facts placement_of(const RankInfo& rank) {
  Facts facts{{"cpus", rank.cpus}, {"numa_nodes", rank.numa_nodes}, {"no_gpu", rank.no_gpu}};
  if (rank.cores) facts["cores"] = std::to_string(*rank.cores);
  if (rank.gpu) {
    facts.insert(
        {{"gpu", rank.gpu->name}, {"uuid", rank.gpu->uuid}, {"pci", rank.gpu->pci_address}});
    if (rank.gpu->numa_node) facts["gpu_numa"] = std::to_string(*rank.gpu->numa_node);
  }
  return facts;
}

RankInfo rank_from(Facts facts) {
  const auto number = [&](const char* name) { return number_in<int>(facts[name]); };
  RankInfo rank{.cpus = facts["cpus"],
                .numa_nodes = facts["numa_nodes"],
                .cores = number("cores"),
                .no_gpu = facts["no_gpu"]};
  if (facts.contains("gpu"))
    rank.gpu = {facts["gpu"], facts["uuid"], facts["pci"], number("gpu_numa")};
  return rank;
}

Facts read_settings() {
  Facts settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    const std::string_view value = text.substr(std::min(name.size() + 1, text.size()));
    if (is_recorded_setting(name, value)) settings.emplace(name, value);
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

// Gives rank 0 what all ranks share, and leaves the rest with each rank.
Facts gather_facts(const RankContext& context, std::vector<RankInfo>& ranks,
                   Facts RankInfo::*member) {
  const std::vector<std::string> packed = context.control.gather(pack(context.self.*member));
  if (ranks.empty()) return {};
  for (std::size_t i = 0; i < ranks.size(); ++i) ranks[i].*member = unpack(packed[i]);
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
  context.watchdog.expect({"comparing the ranks' set-up"});
  if (!is_simulated()) {
    read_binding(context.self);
    context.self.network = read_interfaces("/sys");
    if (context.self.local_rank == 0) context.self.counters = read_counters("/sys");
  }
  context.self.libraries.insert(joining_library());
  if (utsname system{}; uname(&system) == 0) context.self.libraries["kernel"] = system.release;
  context.self.settings = read_settings();

  Provenance run{.hosts = context.roster.hosts(), .slurm = read_slurm()};
  for (const std::string& packed : context.control.gather(pack(placement_of(context.self)))) {
    const int index = static_cast<int>(run.ranks.size());
    RankInfo& rank = run.ranks.emplace_back(rank_from(unpack(packed)));
    rank.host = context.roster.host(index);
    rank.local_rank = context.roster.local_rank(index);
  }
  run.libraries = gather_facts(context, run.ranks, &RankInfo::libraries);
  run.settings = gather_facts(context, run.ranks, &RankInfo::settings);
  run.network = gather_facts(context, run.ranks, &RankInfo::network);
  return run;
}

std::vector<Facts> gather_counter_rises(RankContext& context) {
  context.watchdog.expect({"reading the error counters"});
  const Facts& before = context.self.counters;
  std::vector<Facts> rises;
  for (const std::string& packed : context.control.gather(
           before.empty() ? "" : pack(rise_between(before, read_counters("/sys"))))) {
    rises.push_back(unpack(packed));
  }
  return rises;
}

}  // namespace commgauge
