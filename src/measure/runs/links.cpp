#include "measure/runs/links.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "commgauge/error.hpp"
#include "host/traffic.hpp"
#include "measure/engine/paths/paths.hpp"
#include "measure/job/nccl_limits.hpp"
#include "measure/runs/memory_limits.hpp"
#include "results/numbers.hpp"

namespace commgauge {
namespace {

constexpr Bytes latency_bytes = 8;
constexpr Bytes first_rung = 64 * kibibyte;
// Inside an NVLink domain, NCCL takes one more channel only for each 16 MiB, and needs all 32.
constexpr Bytes nvlink_bytes = 1024 * mebibyte;
// So a pair keeps to that size unless it is slower than any NVLink.
constexpr double longest_nvlink_step_s = 0.03;
// All the rounds of a rack of 18 hosts.
constexpr int most_rounds_in_domain = 17;
constexpr double latency_share = 0.15;
constexpr double brisk_latency_s = 0.01;
constexpr double brisk_bandwidth_s = 0.15;
// Some drivers bring their counters up to date only now and then.
constexpr int most_route_looks = 3;

// Beyond this the details of sampling would make a result file too large to pass around.
constexpr std::size_t most_detailed_pairs = 250'000;

Record without_details(Record record) {
  if (record.time_us) record.time_us = rounded_to(*record.time_us, 4);
  record.details = RecordDetails{.receiver = record.details->receiver};
  return record;
}

std::vector<Bytes> sizes_of(const LinksRequest& request, Bytes usual) {
  return request.sizes.empty() ? std::vector{usual} : request.sizes;
}

PairLinks links_of(const Roster& roster, const LinksRequest& request) {
  const Endpoints endpoints = request.schedule.endpoints;
  if (roster.hosts().size() == 1 || endpoints == Endpoints::local) return PairLinks::inside_hosts;
  if (request.crosses_rails) return PairLinks::across_rails;
  return request.schedule.domains.empty() ? PairLinks::network : PairLinks::nvlink_domain;
}

}  // namespace

std::optional<LinksRequest> in_nvlink_domains(const RankContext& context, LinksRequest request) {
  ScheduleOptions& schedule = request.schedule;
  schedule.domains = nvlink_domains(context);
  if (schedule.domains.empty() || schedule.endpoints == Endpoints::local) return std::nullopt;
  if (schedule.endpoints == Endpoints::ranks) schedule.endpoints = Endpoints::rails;
  schedule.rounds = most_rounds_in_domain;
  schedule.rails_at_once = true;
  return request;
}

void validate_links(const RankContext& context, const LinksRequest& request, Path path) {
  if (Schedule(context.roster, request.schedule).size() == 0) {
    throw InputError("--endpoints local needs several ranks on a host, and each has one");
  }
  for (const Operation op : {Operation::latency, Operation::bandwidth}) {
    require_support(request.method.task(op, path));
  }
  Task task = request.method.task(Operation::bibandwidth, path);  // each rank takes both roles
  task.bytes = std::ranges::max(sizes_of(request, usual_link_size(path)));
  task.window = 1;
  Groups ends = {{0, 1}};
  if (request.schedule.endpoints != Endpoints::hosts) ends = strided_groups(context.ranks(), 1, 1);
  require_memory(context, task, ends);
}

LinkMeter::LinkMeter(RankContext& context, Path path, LinksRequest request,
                     ConnectivityProbe& connectivity)
    : context_(context),
      request_(std::move(request)),
      connections_(context, connectivity, request_.method.task(Operation::bandwidth, path),
                   links_of(context.roster, request_)),
      schedule_(context.roster, request_.schedule),
      window_bytes_(window_allowance(context, path)),
      sizes_(sizes_of(request_, connections_.may_use_nvlink()
                                    ? std::clamp(std::bit_floor(window_bytes_),
                                                 usual_link_size(path), nvlink_bytes)
                                    : usual_link_size(path))) {}

Task LinkMeter::task_of(Operation op, Bytes bytes, Pair pair) const {
  Task task = request_.method.task(op, path());
  task.bytes = bytes;
  task.initiator = context_.rank() == pair.src;
  if (pair.src == pair.dst || (!task.initiator && context_.rank() != pair.dst) ||
      !connections_.includes_me())
    return task;
  const ConnectedGroups& groups = connections_.groups();
  task.rank = groups.place_of(context_.rank());
  task.ranks = static_cast<int>(groups.members().size());
  task.peer = groups.place_of(task.initiator ? pair.dst : pair.src);
  return task;
}

TrialContext LinkMeter::context_with(int peer) const {
  return {context_, connections_.engine(), SyncGroup::pair(context_.control, peer),
          connections_.groups().members()};
}

Record LinkMeter::named(Record record, Pair pair, std::size_t concurrent) const {
  record.ranks = 2;
  record.nodes = context_.roster.count_hosts({pair.src, pair.dst});
  record.src = endpoint(pair.src);
  record.dst = endpoint(pair.dst);
  record.method.edit()->concurrent = static_cast<int>(concurrent);
  if (const Label test = connections_.test(); !test.empty()) record.method.edit()->test = test;
  if (rechecking_) record.purpose = Purpose::recheck;
  record.phase = phase_;
  record.round = round_;
  return schedule_.size() * concurrent > most_detailed_pairs ? without_details(record) : record;
}

// Grows the message, then the window, for as long as a step stays short beside the slot. A link a
// hundred times slower than the rest then takes no longer, and still runs at its full rate.
Trial LinkMeter::climb(const TrialContext& where, Task goal, double slot_s) const {
  const bool fixed_window = request_.method.window.has_value();
  Bytes window_bytes = window_bytes_;
  if (!fixed_window) {
    // Filling and verifying a window must not eat the slot either.
    const auto affordable =
        static_cast<Bytes>(std::min(slot_s, 1.0) / fill_seconds(1, goal.path.memory));
    window_bytes = std::min(window_bytes, std::max(affordable, 4 * mebibyte));
  }
  goal.window = static_cast<int>(
      std::clamp<Bytes>(window_bytes / goal.bytes, 1, static_cast<Bytes>(goal.window)));

  Task task = goal;
  task.bytes = std::min(first_rung, goal.bytes);
  task.window = 1;
  for (double guess_s = 0;;) {
    Trial trial(where, task, request_.method.effort, guess_s);
    trial.probe();
    const bool grows_message = task.bytes < goal.bytes;
    if (trial.is_corrupt() || (!grows_message && task.window == goal.window)) return trial;
    Task next = task;
    if (grows_message) next.bytes = std::min(4 * task.bytes, goal.bytes);
    if (!grows_message) next.window = std::min(4 * task.window, goal.window);

    const bool asked_for = grows_message ? !request_.sizes.empty() : fixed_window;
    const double longest_s =
        std::max(slot_s / (grows_message ? 4 : 24),
                 grows_message && connections_.may_use_nvlink() ? longest_nvlink_step_s : 5e-3);
    const double growth =
        static_cast<double>(volume_of(next)) / static_cast<double>(volume_of(task));
    // One late step is no reason to settle for less, unless the rung before said the same.
    if (!asked_for && !grows_message && std::min(guess_s, trial.step_s()) * growth > longest_s)
      return trial;
    for (int tries = 1; !asked_for && trial.step_s() * growth > longest_s; ++tries) {
      if (tries == (grows_message ? 3 : 2)) return trial;
      trial.probe();
    }
    guess_s = trial.step_s() * growth;
    task = next;
  }
}

void LinkMeter::greet_rails() {
  const Schedule rounds = first_look_at_rails(context_.roster, request_.schedule.pattern);
  for (std::size_t i = 0; i < rounds.size(); ++i) working(rounds.slot(i));
}

bool LinkMeter::wants_route(const Task& task, Pair pair) const {
  const auto is_known = [&](const Route& route) {
    return Path{route.backend, route.memory} == path();
  };
  return task.op == Operation::bandwidth && task.initiator && is_host_library(path().backend) &&
         !is_simulated() && route_looks_ < most_route_looks &&
         context_.roster.count_hosts({pair.src, pair.dst}) > 1 &&
         (request_.schedule.endpoints != Endpoints::ranks || request_.schedule.serial) &&
         std::ranges::none_of(context_.self.routes, is_known);
}

Outcome LinkMeter::run_trial(const Task& task, const std::optional<TrialContext>& where,
                             double share_s) {
  const double deadline_s = context_.elapsed_s() + share_s;
  std::optional<Trial> trial;
  if (where) {
    trial.emplace(climb(*where, task, share_s));
    trial->verify(request_.method.effort.checks - 1);  // each visit verifies as well
    // A step that is a batch in itself has had the climb, and will have a lead-in.
    const double batch_s = batch_seconds(share_s / 2);
    const bool is_warm = request_.is_brisk && !request_.method.effort.warmups &&
                         trial->step_s() > 5 * batch_s && trial->task().bytes > first_rung;
    if (!is_warm) trial->warm_up(batch_s);
  }
  context_.lockstep.drain();  // so that all pairs load the fabric at the same time

  Outcome outcome;
  std::optional<double> enough_s;
  if (request_.is_brisk)
    enough_s = task.op == Operation::latency ? brisk_latency_s : brisk_bandwidth_s;
  if (trial && where) outcome = trial->sample_until(deadline_s - where->elapsed_s(), enough_s);
  context_.lockstep.drain();
  return outcome;
}

void LinkMeter::measure_one(Operation op, Bytes bytes, const std::vector<Pair>& all_pairs,
                            double share_s) {
  const std::vector<Pair> pairs = working(all_pairs);
  if (context_.rank() == 0) {
    std::vector<Attempt> attempts;
    attempts.reserve(pairs.size());
    for (const Pair pair : pairs) {
      attempts.push_back(
          {named(record_of(task_of(op, bytes, pair)), pair, pairs.size()), {pair.src, pair.dst}});
    }
    context_.recorder.attempt(std::move(attempts));
  }
  const std::optional<Pair> own = pair_of(context_.rank(), pairs);
  const Task task = task_of(op, bytes, own.value_or(Pair{}));
  std::optional<TrialContext> where;
  std::optional<TrafficWatch> watch;
  if (own) {
    where.emplace(context_with(own->src + own->dst - context_.rank()));
    if (wants_route(task, *own)) watch.emplace(context_.sysfs);
  }
  const Outcome outcome = run_trial(task, where, share_s);
  if (watch && outcome.iterations > 0) {
    ++route_looks_;
    if (auto route = watch->route_of(volume_of(outcome.task) * outcome.iterations / 2)) {
      route->backend = path().backend;
      route->memory = path().memory;
      context_.self.routes.push_back(std::move(*route));
    }
  }
  const std::vector<Outcome> outcomes = context_.control.gather_value(outcome);
  std::vector<Record> records;
  for (std::size_t i = 0; context_.rank() == 0 && i < pairs.size(); ++i) {
    const Outcome& theirs = outcomes[static_cast<std::size_t>(pairs[i].src)];
    records.push_back(named(record_of(theirs, context_.roster), pairs[i], pairs.size()));
  }
  context_.recorder.commit(std::move(records));
}

void LinkMeter::measure(const std::vector<Pair>& pairs, double slot_s) {
  round_ = context_.next_round();
  measure_one(Operation::latency, latency_bytes, pairs, latency_share * slot_s);
  for (const Bytes bytes : sizes_) {
    measure_one(Operation::bandwidth, bytes, pairs,
                (1 - latency_share) * slot_s / static_cast<double>(sizes_.size()));
  }
}

void LinkMeter::skip(const std::vector<Pair>& pairs) {
  std::vector<Record> records;
  for (std::size_t i = 0; context_.rank() == 0 && i < pairs.size(); ++i) {
    if (!connections_.serves(pairs[i])) continue;
    const Task task = task_of(Operation::bandwidth, sizes_.back(), pairs[i]);
    Record& record = records.emplace_back(named(record_of(task), pairs[i], pairs.size()));
    record.status = Status::skipped;
    record.round.reset();
    record.reason = "the time budget ran out; raise --budget, or measure fewer pairs with --rounds";
  }
  context_.recorder.commit(std::move(records));
}

void LinkMeter::measure_schedule(LinksBudget budget) {
  const double start_s = context_.elapsed_s();
  slot_s_ = budget.aim_s / static_cast<double>(schedule_.size());
  bool out_of_time = false;
  for (std::size_t i = 0; i < schedule_.size(); ++i) {
    const double spent_s = out_of_time ? 0 : context_.elapsed_s() - start_s;
    out_of_time = out_of_time || (budget.limit_s && spent_s > *budget.limit_s);
    const std::vector<Pair> pairs = schedule_.slot(i);
    if (out_of_time) {
      skip(pairs);
      continue;
    }
    context_.recorder.progress(fmt::format("round {} of {}", i / 2 + 1, schedule_.size() / 2));
    context_.recorder.advance(static_cast<double>(i) / static_cast<double>(schedule_.size()));
    // Every slot gets the same method, whatever the earlier ones saved or overspent.
    const double fair_s = (budget.aim_s - spent_s) / static_cast<double>(schedule_.size() - i);
    measure(pairs, std::clamp(fair_s, slot_s_ / 2, slot_s_));
  }
  if (schedule_.is_sample()) context_.recorder.note("Only a sample of the pairs was measured.");
}

std::vector<Outcome> LinkMeter::run_in_step(const std::vector<Pair>& pairs, double slot_s) {
  const std::optional<Pair> own = pair_of(context_.rank(), pairs);
  const std::unique_ptr<Control> all =
      context_.control.split(own ? std::optional(0) : std::nullopt, 0);
  std::optional<TrialContext> where;
  if (own) {
    where.emplace(TrialContext{context_, connections_.engine(), SyncGroup::whole(*all),
                               connections_.groups().members()});
  }
  return context_.control.gather_value(
      run_trial(task_of(Operation::bandwidth, sizes_.back(), own.value_or(Pair{})), where, slot_s));
}

void LinkMeter::measure_under_load(const std::vector<Pair>& all_pairs, double slot_s) {
  const std::vector<Pair> pairs = working(all_pairs);
  if (pairs.empty()) return;
  const auto of_all = [&](Record record) {
    record.op = Operation::multipair;
    record.method.edit()->concurrent = static_cast<int>(pairs.size());
    record.nodes = record.ranks = 2 * static_cast<int>(pairs.size());
    record.phase = CheckPhase::loaded;
    return record;
  };
  context_.recorder.attempt(
      {{of_all(record_of(task_of(Operation::bandwidth, sizes_.back(), {}))), {}}});
  const std::vector<Outcome> outcomes = run_in_step(pairs, slot_s);
  if (context_.rank() != 0) return;
  context_.recorder.commit(
      {of_all(record_of(outcomes[static_cast<std::size_t>(pairs[0].src)], context_.roster))});
}

bool LinkMeter::measure_in_step(const std::vector<Pair>& all_pairs, CheckPhase phase, double slot_s,
                                bool is_recheck) {
  round_ = context_.next_round();
  const std::vector<Pair> pairs = working(all_pairs, phase);
  const std::vector<Outcome> outcomes = run_in_step(pairs, slot_s);
  std::vector<Record> records;
  for (std::size_t i = 0; context_.rank() == 0 && i < pairs.size(); ++i) {
    Outcome theirs = outcomes[static_cast<std::size_t>(pairs[i].src)];
    // One pair's corrupt data stops all of them.
    if (theirs.corruption && theirs.corruption->receiver != pairs[i].dst) continue;
    theirs.time_us = theirs.own_time_us;
    Record& record =
        records.emplace_back(named(record_of(theirs, context_.roster), pairs[i], pairs.size()));
    record.phase = phase;
    if (is_recheck) record.purpose = Purpose::recheck;
  }
  context_.recorder.commit(std::move(records));
  return pairs.size() == all_pairs.size();
}

void LinkMeter::start_phase(CheckPhase phase, double slot_s) {
  phase_ = phase;
  slot_s_ = slot_s;
}

void LinkMeter::recheck(const std::vector<Pair>& pairs, Metric metric) {
  const double slot_s = phase_ ? slot_s_ : std::min(slot_s_, 0.3);
  round_ = context_.next_round();
  rechecking_ = true;
  if (metric == Metric::latency) {
    measure_one(Operation::latency, latency_bytes, pairs, latency_share * slot_s);
  } else {
    measure_one(Operation::bandwidth, sizes_.back(), pairs, (1 - latency_share) * slot_s);
  }
  rechecking_ = false;
}

}  // namespace commgauge
