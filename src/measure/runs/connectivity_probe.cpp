#include "measure/runs/connectivity_probe.hpp"

#include <algorithm>

namespace commgauge {
namespace {

// Two could both be the fault of the peers.
constexpr std::size_t failures_to_give_up = 3;

Pair undirected(Pair pair) { return {std::min(pair.src, pair.dst), std::max(pair.src, pair.dst)}; }

}  // namespace

bool ConnectivityProbe::is_hopeless(int rank) const {
  const auto found = failures_.find(rank);
  return found != failures_.end() && found->second >= failures_to_give_up &&
         !proven_.contains(rank);
}

std::vector<std::string> ConnectivityProbe::greet(ConnectedGroups& connected,
                                                  const std::vector<Pair>& pairs) {
  const double deadline_s = context_.watchdog.answer_deadline_s();
  std::string problem;
  if (const auto own = pair_of(context_.rank(), pairs)) {
    const int peer = own->src + own->dst - context_.rank();
    context_.lockstep.announce({"connecting NCCL", peer}, deadline_s);
    const double start_s = context_.lockstep.elapsed_s();
    problem = connected.engines().greet(connected.place_of(peer), deadline_s);
    context_.lockstep.discount(context_.lockstep.elapsed_s() - start_s);
  }
  context_.lockstep.drain();
  if (context_.max(problem.empty() ? 0 : 1) == 0) return {};
  return context_.control.all_gather(problem);
}

Record ConnectivityProbe::record_of_dead(Pair pair, Path path, const std::string& reason) const {
  const Roster& roster = context_.roster;
  Record record{.op = Operation::bandwidth,
                .backend = path.backend,
                .memory = path.memory,
                .status = Status::timeout,
                .purpose = Purpose::reachability_probe,
                .ranks = 2,
                .nodes = roster.count_hosts({pair.src, pair.dst}),
                .src = roster.endpoint(pair.src, true),
                .dst = roster.endpoint(pair.dst, true),
                .reason = reason};
  if (record.nodes > 1 && roster.local_rank(pair.src) != roster.local_rank(pair.dst))
    record.phase = CheckPhase::across_rails;
  return record;
}

std::vector<Pair> ConnectivityProbe::working(ConnectedGroups& connected, std::vector<Pair> pairs) {
  if (!connected.engines().can_greet()) return pairs;
  const auto is_dead = [&](Pair pair) {
    return dead_.contains(undirected(pair)) || is_hopeless(pair.src) || is_hopeless(pair.dst);
  };
  std::erase_if(pairs, is_dead);
  std::vector<Pair> fresh;
  std::ranges::copy_if(pairs, std::back_inserter(fresh),
                       [&](Pair pair) { return greeted_.insert(undirected(pair)).second; });
  if (fresh.empty()) return pairs;

  std::vector<Attempt> attempts;
  for (std::size_t i = 0; context_.rank() == 0 && i < fresh.size(); ++i) {
    Record record = record_of_dead(fresh[i], connected.path(), "");
    record.method.edit()->concurrent = static_cast<int>(fresh.size());
    attempts.push_back({record, {fresh[i].src, fresh[i].dst}});
  }
  context_.recorder.attempt(std::move(attempts));
  const std::vector<std::string> problems = greet(connected, fresh);
  std::vector<Record> records;
  for (const Pair pair : fresh) {
    const std::string problem = problems.empty()
                                    ? ""
                                    : std::max(problems[static_cast<std::size_t>(pair.src)],
                                               problems[static_cast<std::size_t>(pair.dst)]);
    const bool crosses =
        context_.roster.host_index(pair.src) != context_.roster.host_index(pair.dst);
    if (problem.empty()) {
      if (crosses) proven_.insert({pair.src, pair.dst});
      continue;
    }
    dead_.insert(undirected(pair));
    for (const Pair way : {pair, Pair{pair.dst, pair.src}}) {
      records.push_back(record_of_dead(way, connected.path(), problem));
      if (crosses) ++failures_[way.src];
    }
  }
  context_.recorder.commit(std::move(records));
  if (problems.empty()) return pairs;
  connected.restart();
  std::erase_if(pairs, is_dead);
  return pairs;
}

}  // namespace commgauge
