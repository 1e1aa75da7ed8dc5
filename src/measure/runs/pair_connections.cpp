#include "measure/runs/pair_connections.hpp"

#include <algorithm>

#include "commgauge/error.hpp"
#include "host/nccl_log.hpp"
#include "measure/coordination/launcher.hpp"
#include "measure/job/nccl_limits.hpp"
#include "measure/job/survey.hpp"

namespace commgauge {

PairConnections::PairConnections(RankContext& context, ConnectivityProbe& probe,
                                 const Task& largest, PairLinks links)
    : context_(context),
      probe_(probe),
      largest_(largest),
      path_(largest.path),
      links_(links),
      is_nccl_(path_.backend == BackendKind::nccl) {
  if (!is_nccl_) {
    open(Scope::job, strided_groups(context.ranks(), context.ranks(), 1));
    path_ = engine_->path();
    return;
  }
  if (links == PairLinks::inside_hosts || links == PairLinks::nvlink_domain) return;
  avoids_nvlink_ = !nvlink_domains(context).empty();
  if (links == PairLinks::across_rails || !probe.can_use_nics()) return;
  open_shared(Scope::job);
  // Where NVLink does not join all the GPUs of a host, two channels are all that any peer gets.
  // A communicator for each rail has no such GPUs.
  const bool is_users_choice = count_variable("NCCL_NCHANNELS_PER_NET_PEER").value_or(3) <= 2;
  const bool has_two = includes_me() && nccl_channels_per_peer().value_or(3) <= 2;
  needs_rails_ = context.max(has_two && !is_users_choice ? 1 : 0) > 0;
}

void PairConnections::dismiss() {
  engine_.reset();
  if (connected_) connected_->dismiss();
  connected_.reset();
}

void PairConnections::abandon() {
  connected_->abort();
  dismiss();
}

Label PairConnections::test() const {
  return !is_nccl_                            ? Label()
         : links_ == PairLinks::nvlink_domain ? Label(nvlink_domain_test)
         : links_ == PairLinks::across_rails  ? Label(own_nics_test)
                                              : Label();
}

bool PairConnections::may_use_nvlink() const {
  return is_nccl_ && links_ != PairLinks::network && links_ != PairLinks::across_rails;
}

bool PairConnections::serves(Pair pair) const {
  const bool is_local = context_.roster.count_hosts({pair.src, pair.dst}) == 1;
  return !is_nccl_ || is_local == (links_ == PairLinks::inside_hosts);
}

void PairConnections::keep_connected() {
  keeps_connected_ = true;
  if (is_nccl_) dismiss();
}

PairConnections::Scope PairConnections::scope_for(const std::vector<Pair>& pairs) const {
  if (links_ != PairLinks::network) {
    return !keeps_connected_                   ? Scope::pair
           : links_ == PairLinks::inside_hosts ? Scope::host
                                               : Scope::job;
  }
  const auto is_on_one_rail = [&](Pair pair) {
    return context_.roster.local_rank(pair.src) == context_.roster.local_rank(pair.dst);
  };
  return needs_rails_ && std::ranges::all_of(pairs, is_on_one_rail) ? Scope::rail : Scope::job;
}

Groups PairConnections::groups_for(Scope scope, const std::vector<Pair>& pairs) const {
  if (scope == Scope::host) return context_.roster.ranks_by_host();
  Groups groups;
  if (scope == Scope::pair) {
    for (const Pair pair : pairs) groups.push_back({undirected(pair).src, undirected(pair).dst});
    return groups;
  }
  for (int rank = 0; rank < context_.ranks(); ++rank) {
    if (probe_.isolated_hosts().contains(context_.roster.host_index(rank))) continue;
    const auto group =
        static_cast<std::size_t>(scope == Scope::rail ? context_.roster.local_rank(rank) : 0);
    groups.resize(std::max(groups.size(), group + 1));
    groups[group].push_back(rank);
  }
  return groups;
}

void PairConnections::open(Scope scope, Groups groups) {
  dismiss();
  scope_ = scope;
  greeted_.clear();
  peers_.clear();
  if (groups.empty()) return;
  connected_ = std::make_unique<ConnectedGroups>(
      context_, std::move(groups), largest_.path,
      Wiring{
          .is_for_pairs = true, .avoids_nvlink_between_hosts = avoids_nvlink_, .may_fail = true});
  if (connected_->includes_me()) engine_ = connected_->engines().engine_for(largest_);
}

// A network plug-in that would not start for the second instance of NCCL is no fault of a host.
bool PairConnections::has_lost_its_network(const Route& before) {
  if (context_.max(nccl_route().value_or(Route{}).transport == before.transport ? 0 : 1) == 0)
    return false;
  keep_nccl_route(before);
  probe_.give_up_on_nics();
  context_.recorder.note(
      "The NICs were not tested, since NCCL's network plug-in would not start a second time. To "
      "test them, run again with NCCL_MNNVL_ENABLE=0.");
  return true;
}

// Before 2.22, NCCL connects its rings as it starts, so one dead rail keeps it from starting.
void PairConnections::open_shared(Scope scope) {
  while (true) {
    const Route before = nccl_route().value_or(Route{});
    open(scope, groups_for(scope, {}));
    if (!connected_) return;
    if (avoids_nvlink_ && has_lost_its_network(before)) return abandon();
    const std::string problem = context_.first_problem(
        connected_->includes_me() ? connected_->engines().start_problem() : "");
    share_routes(context_);
    const bool meets_nvlink = !avoids_nvlink_ && !nvlink_domains(context_).empty();
    avoids_nvlink_ = avoids_nvlink_ || meets_nvlink;
    const bool has_changed = probe_.isolate_hosts_on_sockets() || meets_nvlink;
    if (problem.empty() && !has_changed) break;
    problem.empty() ? dismiss() : abandon();
    if (has_changed) continue;
    find_dead_rails();
    if (!probe_.isolate_hosts_of_dead_pairs()) throw Unavailable(problem);
    if (!probe_.isolated_hosts().contains(context_.roster.host_index(context_.rank())))
      forget_nccl_nics();
  }
  most_peers_ = most_nccl_peers(context_, connected_->groups());
}

void PairConnections::find_dead_rails() {
  forget_nccl_nics();
  const Schedule rounds = first_look_at_rails(context_.roster);
  for (std::size_t i = 0; i < rounds.size(); i += 2) {
    std::vector<Pair> pairs = rounds.slot(i);
    std::erase_if(pairs, [&](Pair pair) { return !probe_.may_work(pair); });
    open(Scope::pair, groups_for(Scope::pair, pairs));
    greet(pairs, std::nullopt);
  }
}

std::vector<Pair> PairConnections::not_greeted(std::vector<Pair> pairs) const {
  std::erase_if(pairs, [&](Pair pair) { return greeted_.contains(undirected(pair)); });
  return pairs;
}

bool PairConnections::has_ports_for(const std::vector<Pair>& fresh) const {
  const auto is_full = [&](int rank) {
    return peers_.contains(rank) && peers_.at(rank) >= most_peers_;
  };
  return keeps_connected_ || scope_ == Scope::pair || std::ranges::none_of(fresh, [&](Pair pair) {
           return is_full(pair.src) || is_full(pair.dst);
         });
}

bool PairConnections::greet(const std::vector<Pair>& pairs, std::optional<CheckPhase> phase) {
  if (pairs.empty()) return true;
  Record model{.backend = path_.backend, .memory = path_.memory};
  if (phase == CheckPhase::across_rails) model.phase = phase;
  model.method.edit()->test = test();
  if (!probe_.greet(*connected_, pairs, model)) {
    abandon();
    return false;
  }
  for (const Pair pair : pairs) {
    greeted_.insert(undirected(pair));
    for (const int rank : {pair.src, pair.dst}) ++peers_[rank];
  }
  return true;
}

std::vector<Pair> PairConnections::connect(std::vector<Pair> pairs,
                                           std::optional<CheckPhase> phase) {
  while (is_nccl_) {
    std::erase_if(pairs, [&](Pair pair) { return !serves(pair) || !probe_.may_work(pair); });
    if (pairs.empty()) break;
    const Scope scope = scope_for(pairs);
    const std::vector<Pair> fresh = not_greeted(pairs);
    const bool serves = connected_ && scope == scope_ && has_ports_for(fresh) &&
                        (scope != Scope::pair || fresh.empty() || greeted_.empty());
    if (serves && greet(fresh, phase)) break;
    if (serves) continue;
    scope <= Scope::host ? open(scope, groups_for(scope, pairs)) : open_shared(scope);
  }
  return pairs;
}

}  // namespace commgauge
