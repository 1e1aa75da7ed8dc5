#include "measure/job/context.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <random>

#include "commgauge/text.hpp"
#include "measure/coordination/membership.hpp"

namespace commgauge {
namespace {

// Whose notes this rank could read in a hang: those of its own host, and of every rank that sees
// the same file as rank 0 if this one does.
std::vector<bool> find_folder_sharers(const RankContext& context,
                                      const std::filesystem::path& folder) {
  const std::string probe = folder.string() + ".probe";
  if (context.rank() == 0) std::ofstream{probe}.put('\n');
  context.control.barrier();
  const std::filesystem::path parent = std::filesystem::absolute(folder).parent_path();
  const bool writes = access(parent.c_str(), W_OK) == 0;
  const bool sees = writes && std::ifstream(probe).is_open();
  const std::vector<std::string> states = context.control.all_gather(sees     ? "s"
                                                                     : writes ? "w"
                                                                              : "");
  if (context.rank() == 0) unlink(probe.c_str());

  std::vector<bool> shares;
  for (int rank = 0; rank < context.ranks(); ++rank) {
    const std::string& state = states[static_cast<std::size_t>(rank)];
    const bool same_host =
        context.roster.host_index(rank) == context.roster.host_index(context.rank());
    shares.push_back(sees ? state == "s" : same_host && state == "w");
  }
  return shares;
}

}  // namespace

RankContext::RankContext(const Control& its_control, Watchdog& its_watchdog, Recorder& its_recorder)
    : control(its_control),
      watchdog(its_watchdog),
      recorder(its_recorder),
      roster(control.all_gather(own_host())),
      lockstep(control, watchdog) {
  self.host = roster.host(rank());
  self.local_rank = roster.local_rank(rank());
  std::string name = fmt::to_string(std::random_device{}());
  control.broadcast(name);
  KnownRanks known{ranks(), {}, find_folder_sharers(*this, watchdog.folder_for(name))};
  for (int other = 0; other < ranks(); ++other) known.hosts.push_back(roster.host(other));
  watchdog.introduce(rank(), std::move(known), name);
}

std::string RankContext::first_problem(const std::string& own) const {
  if (max(own.empty() ? 0 : 1) == 0) return "";
  const std::vector<std::string> problems = control.gather(own);
  const auto first = std::ranges::find_if(problems, [](const auto& text) { return !text.empty(); });
  std::string problem = first == problems.end() ? "" : *first;
  control.broadcast(problem);
  return problem;
}

}  // namespace commgauge
