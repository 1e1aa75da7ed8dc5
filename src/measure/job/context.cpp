#include "measure/job/context.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <random>

namespace commgauge {

RankContext::RankContext(const Membership& its_membership, const Control& its_control,
                         Watchdog& its_watchdog, Recorder& its_recorder)
    : membership(its_membership),
      control(its_control),
      watchdog(its_watchdog),
      recorder(its_recorder),
      roster(control.all_gather(membership.host())),
      lockstep(control, watchdog) {
  self.host = roster.host(rank());
  self.local_rank = roster.local_rank(rank());
  std::string name = fmt::to_string(std::random_device{}());
  control.broadcast(name);
  std::shared_ptr<NoteBoard> board = membership.board(name);
  KnownRanks known{ranks(), {}, board->find_audible(control)};
  for (int other = 0; other < ranks(); ++other) known.hosts.push_back(roster.host(other));
  watchdog.introduce(rank(), std::move(known), std::move(board));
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
