#include "analysis/diagnose/model/capacities.hpp"

#include <algorithm>
#include <set>

#include "results/statistics.hpp"

namespace commgauge {
namespace {

// Once one direction is at fault, the other needs only this part of the limit, and this gain.
constexpr double second_direction = 0.6;
constexpr double telling_gain = 3;

}  // namespace

Capacities::Capacities(const Flows& flows, PortProblem problem)
    : flows_(flows),
      problem_(std::move(problem)),
      ports_(problem_.ports),
      price_(std::log(2 * static_cast<double>(problem_.ports) / parameters.chance.port)),
      margin_(std::max(1.5 * flows.noise, problem_.least_loss / 2)) {
  for (FlowIndex i = 0; i < flows.all.size(); ++i) {
    if (problem_.kinds[i] == FlowKind::left_out) continue;
    ports_[problem_.port_of[flows.all[i].src]].sides[0].flows.push_back(i);
    ports_[problem_.port_of[flows.all[i].dst]].sides.at(flows.directed ? 1 : 0).flows.push_back(i);
  }
  for (PortFit& port : ports_) {
    for (Side& side : port.sides) side.flows.shrink_to_fit();
  }
  find_ceilings();
  learn_healthy_speeds();
  is_standard_sure_ = problem_.are_nics && is_standard_sure();
  for (PortFit& port : ports_) fit(port);
  for (PortFit& port : ports_) judge(port, price_, 2);
  // Where many ports are slow, one more is no surprise.
  const auto faults = static_cast<double>(std::ranges::count(ports_, true, &PortFit::is_fault));
  if (faults < 3) return;
  const double price =
      std::log(2 * static_cast<double>(ports_.size()) / faults / parameters.chance.one_more_port);
  for (PortFit& port : ports_) {
    const auto is_unusual = [&](const Side& side) {
      return side.gain > telling_gain && !is_usual(side);
    };
    if (std::ranges::any_of(port.sides, is_unusual)) judge(port, price, 1);
  }
}

std::array<const Side*, 2> Capacities::sides_of(const Flow& flow) const {
  return {ports_[problem_.port_of[flow.src]].sides.data(),
          &ports_[problem_.port_of[flow.dst]].sides.at(flows_.directed ? 1 : 0)};
}

double Capacities::share_near(double speed) const {
  const double reach = flows_.level_width();
  return healthy_[0].share_above(speed - reach) - healthy_[0].share_above(speed + reach);
}

// Whether its gain comes from the number of its flows, and not from any that is odd itself.
bool Capacities::is_usual(const Side& side) const {
  return !side.has_an_odd_flow && share_near(side.ceiling.speed) > 0.1;
}

// A host that has no neighbour among its peers is a little slower to all, as many healthy flows
// are.
bool Capacities::may_be_distance(double speed) const {
  return -speed < flows_.limits.pair && healthy_[0].share_above(speed + flows_.noise) < 0.75;
}

const Component& Capacities::part_of(const Side& side) const {
  return flows_.parts[flows_.part_of[flows_.all[side.flows[0]].src]];
}

// In a sweep that went one way, the peers that a side lacks are just its neighbours by name.
bool Capacities::met_all(const Side& side, std::size_t on_the_other_side) const {
  const std::size_t peers = part_of(side).nodes.size() - 1;
  const bool is_one_way = flows_.directed && !flows_.both_ways && on_the_other_side == 0;
  return is_one_way
             ? side.flows.size() == peers
             : are_nearly_all(side.flows.size() / flows_.rows_per_pair + on_the_other_side, peers);
}

double Capacities::limit_for(double limit, std::size_t flows) const {
  const double by_noise =
      parameters.noise.port_deviations * flows_.noise / std::sqrt(static_cast<double>(flows));
  return flows_.beyond_noise(limit,
                             std::max(by_noise, parameters.noise.spread_deviations * spread_),
                             parameters.noise.most_for_port);
}

void Capacities::find_ceilings() {
  const double limit =
      std::min(problem_.limit, problem_.are_nics ? flows_.limits.nic : problem_.limit);
  std::vector<double> proven;
  std::size_t sides = 0;
  for (PortFit& port : ports_) {
    for (Side& side : port.sides) {
      if (side.flows.empty()) continue;
      Speeds speeds;
      speeds.reserve(side.flows.size());
      for (const FlowIndex i : side.flows) speeds.push_back(problem_.speeds[i]);
      side.ceiling = ceiling_of(std::move(speeds), flows_.noise);
      side.is_proven = -side.ceiling.speed <= limit_for(limit, side.ceiling.count);
      if (side.is_proven && side.ceiling.count >= 3) proven.push_back(side.ceiling.speed);
      ++sides;
    }
  }
  if (proven.size() >= 12)
    spread_ = std::min(robust_deviation(proven),
                       std::max(parameters.noise.most_spread, flows_.noise / 2));
  if (2 * proven.size() > sides) highest_ = std::max(median(proven), 0.0);
}

// From the flows whose ports have both reached the standard with other peers. Had this flow itself
// been allowed to prove them, a sample would seem to hold far more fast flows than it does.
void Capacities::learn_healthy_speeds() {
  SpeedDensity everything(flows_.noise);
  SpeedDensity standard(flows_.noise);
  healthy_.assign(static_cast<std::size_t>(FlowKind::left_out), standard);
  const double least = -std::max(flows_.level_width(), flows_.limits.nic);
  std::vector<std::array<int, 2>> fast(ports_.size());
  const auto counts_of = [&](FlowIndex i) {
    const Flow& flow = flows_.all[i];
    return std::array{fast[problem_.port_of[flow.src]].data(),
                      &fast[problem_.port_of[flow.dst]].at(flows_.directed ? 1 : 0)};
  };
  for (FlowIndex i = 0; i < flows_.all.size(); ++i) {
    if (problem_.kinds[i] == FlowKind::left_out || problem_.speeds[i] < least) continue;
    for (int* count : counts_of(i)) ++*count;
  }
  for (FlowIndex i = 0; i < flows_.all.size(); ++i) {
    const FlowKind kind = problem_.kinds[i];
    if (kind == FlowKind::left_out) continue;
    const double speed = problem_.speeds[i];
    if (kind != FlowKind::inside_a_leaf) everything.add(speed);
    const int own =
        kind == FlowKind::usual && speed >= least ? static_cast<int>(flows_.rows_per_pair) : 0;
    const auto [sent, received] = counts_of(i);
    const auto [sender, receiver] = sides_of(flows_.all[i]);
    if (*sent > own && *received > own && sender->is_proven && receiver->is_proven)
      healthy_[static_cast<std::size_t>(kind)].add(speed);
  }
  standard.add(0);
  standard.settle();
  everything.settle(&standard);
  for (std::size_t kind = 0; kind < healthy_.size(); ++kind) {
    healthy_[kind].settle(kind == 0 ? &everything
                          : static_cast<FlowKind>(kind) == FlowKind::inside_a_leaf
                              ? &standard
                              : healthy_.data());
  }
}

// Most ports have reached it, or some with several peers. A few fast pairs may instead be luck, or
// the only neighbours.
bool Capacities::is_standard_sure() const {
  std::size_t sides = 0;
  std::size_t proven = 0;
  bool has_two_peers = false;
  for (const PortFit& port : ports_) {
    for (const Side& side : port.sides) {
      sides += side.flows.empty() ? 0U : 1U;
      proven += side.is_proven ? 1U : 0U;
      has_two_peers |= side.is_proven && side.ceiling.count > flows_.rows_per_pair;
    }
  }
  return 2 * proven > sides || has_two_peers;
}

Capacities::Looks Capacities::looks_at(const Side& side) const {
  Looks looks;
  looks.reserve(side.flows.size());
  for (const FlowIndex i : side.flows) {
    const auto [sender, receiver] = sides_of(flows_.all[i]);
    looks.push_back({problem_.speeds[i], (sender == &side ? receiver : sender)->ceiling.speed,
                     &healthy_[static_cast<std::size_t>(problem_.kinds[i])]});
  }
  return looks;
}

// Only a peer that has done better can speak against a port.
void Capacities::fit_cap(Side& side, const Looks& looks) const {
  const double cap = side.ceiling.speed;
  side.loss = -cap;
  for (const Look& look : looks) {
    if (look.peer_ceiling < cap + margin_) continue;
    const double gain =
        std::log(look.healthy->under_cap(look.speed, cap) / look.healthy->at(look.speed));
    side.gain += gain;
    side.has_an_odd_flow |= gain > telling_gain;
    if (look.speed > cap - flows_.level_width()) ++side.witnesses;
  }
}

// Lost packets, or a busy processor, take a share of every flow. So does a slight loss that lies
// above what the uplinks allow.
void Capacities::fit_scale(Side& side, const Looks& looks) const {
  Looks held_back = looks;
  std::erase_if(held_back, [&](const Look& look) {
    return look.peer_ceiling < std::min(look.speed + flows_.noise, -problem_.limit);
  });
  if (held_back.size() < 3 || 3 * held_back.size() < looks.size()) return;
  const auto likelihood = [](const Looks& some, double loss) {
    double sum = 0;
    for (const Look& look : some) sum += std::log(look.healthy->at(look.speed + loss));
    return sum;
  };
  // If both fit, the smaller loss holds, unless it has met its neighbours and shown no more.
  const bool met_most =
      problem_.are_nics &&
      4 * side.flows.size() >= 3 * flows_.rows_per_pair * (part_of(side).nodes.size() - 1);
  double best = side.met_all || met_most ? telling_gain : -telling_gain;
  for (const Look& look : held_back)
    best += std::log(std::max(look.healthy->under_cap(look.speed, side.ceiling.speed),
                              look.healthy->at(slowest_speed)));
  const double most =
      highest_ - side.ceiling.speed + 2 * flows_.noise / std::sqrt(side.ceiling.count);
  const double step = flows_.noise / 2;
  const double cap_loss = side.loss;
  for (int steps = 1; steps * step < most; ++steps) {
    const double own = likelihood(held_back, steps * step);
    if (own <= best) continue;
    best = own;
    side.loss = steps * step;
    side.is_scaled = true;
  }
  const double gain = best - likelihood(held_back, 0);
  side.is_scaled = side.is_scaled && gain > telling_gain &&
                   (side.loss < cap_loss - flows_.level_width() || gain > side.gain + telling_gain);
  if (side.is_scaled) side.gain = gain;
  side.has_an_odd_flow |=
      side.is_scaled && gain > telling_gain * static_cast<double>(held_back.size()) / 2;
  if (!side.is_scaled || std::abs(side.loss - cap_loss) < 2 * step) side.loss = cap_loss;
}

void Capacities::fit(PortFit& port) const {
  auto& [sending, receiving] = port.sides;
  for (Side& side : port.sides) {
    if (side.flows.empty() ||
        highest_ - side.ceiling.speed < second_direction * problem_.least_loss)
      continue;
    const Looks looks = looks_at(side);
    // Of a sweep that went one way, the two sides together have met every peer.
    const Side& other = &side == &sending ? receiving : sending;
    const bool is_joint =
        !flows_.both_ways && other.ceiling.speed < side.ceiling.speed + flows_.level_width();
    side.met_all = problem_.are_nics && met_all(side, is_joint ? other.flows.size() : 0);
    fit_cap(side, looks);
    fit_scale(side, looks);
    // It has met its neighbours, then, so nothing but itself can have kept it from the standard.
    side.never_reached = is_standard_sure_ && side.met_all &&
                         !may_be_distance(side.ceiling.speed) &&
                         std::ranges::any_of(looks, [&](const Look& look) {
                           return look.peer_ceiling > side.ceiling.speed + margin_;
                         });
  }
}

// With one peer, it may as well be their path.
void Capacities::judge(PortFit& port, double price, std::size_t least_peers) const {
  double gain = 0;
  bool is_plain = false;
  bool is_beyond_limit = false;
  bool is_beyond_noise = false;
  std::set<PortIndex> ends;
  for (Side& side : port.sides) {
    const std::size_t count =
        side.is_scaled ? side.flows.size() : std::max<std::size_t>(side.ceiling.count, 1);
    side.is_slow = (side.never_reached || side.gain > telling_gain) &&
                   side.loss > second_direction * limit_for(problem_.least_loss, count);
    if (!side.is_slow) continue;
    gain += side.gain;
    is_plain |= side.never_reached;
    is_beyond_limit |= side.loss > limit_for(problem_.limit, count);
    is_beyond_noise |= side.loss > limit_for(problem_.least_loss, count);
    for (auto i = side.flows.begin(); i != side.flows.end() && ends.size() <= least_peers; ++i)
      ends.insert({problem_.port_of[flows_.all[*i].src], problem_.port_of[flows_.all[*i].dst]});
  }
  // On its own, a side that reads what many healthy flows do may only have had the wrong peers.
  const auto is_telling = [&](const Side& side) {
    return side.is_slow && (side.met_all || !is_usual(side));
  };
  const bool is_told = (!problem_.are_nics && flows_.both_ways) ||
                       std::ranges::any_of(port.sides, is_telling) ||
                       std::ranges::all_of(port.sides, &Side::is_slow);
  const bool holds =
      is_told && ends.size() > least_peers && is_beyond_noise && (is_plain || gain > price);
  port.is_fault = holds && is_beyond_limit;
  port.pays_its_price = gain > price_;
  for (Side& side : port.sides) {
    const bool is_weak =
        !side.never_reached && 3 * side.gain < gain && side.gain < price_ && is_usual(side);
    const bool is_minor =
        port.is_fault && (is_weak || side.loss < second_direction * problem_.limit);
    side.is_slow = side.is_slow && holds && !is_minor;
  }
  port.is_far_off = port.is_fault || (port.is_slow() && port.plainest().loss > flows_.limits.nic);
}

// Caps the side ever lower, down to where every cap is found. One that is as low as collisions go
// can hide where a higher one shows.
double Capacities::deepest_cap_missed(const Side& side) const {
  Looks looks = looks_at(side);
  looks.resize(std::min<std::size_t>(looks.size(), 64));
  const double floor = std::ranges::min(looks, {}, &Look::speed).speed;
  const double step = std::max(flows_.noise / 2, 0.01);
  double missed = 0;
  for (int steps = 1; steps * step < -slowest_speed; ++steps) {
    Side capped{.flows = side.flows, .ceiling = {-steps * step}};
    Looks under = looks;
    std::size_t count = 0;
    for (Look& look : under) {
      if (look.speed > capped.ceiling.speed - flows_.noise) ++count;
      look.speed = std::min(look.speed, capped.ceiling.speed);
    }
    capped.ceiling.count = std::max<std::size_t>(count, 1);
    fit_cap(capped, under);
    if (capped.gain > price_ && capped.ceiling.speed > floor - 2 * problem_.limit)
      fit_scale(capped, under);
    const double blur =
        2 * flows_.noise / std::sqrt(std::max<double>(static_cast<double>(count), 1));
    // Its noise takes about half a unit from the gain of each flow.
    if (count == 0 || capped.gain - 0.5 * static_cast<double>(count) < price_ ||
        (flows_.directed && is_usual(capped)) || capped.loss < limit_for(problem_.limit, count)) {
      missed = step + blur - capped.ceiling.speed;
    } else if (capped.ceiling.speed < std::min(floor, -missed) - 0.7) {
      return missed;
    }
  }
  return HUGE_VAL;
}

double Capacities::smallest_loss_found(bool retests_until_proven) const {
  constexpr std::size_t most_tried = 12;
  double gap = 0;
  std::vector<std::pair<double, const Side*>> sampled;
  for (const PortFit& port : ports_) {
    for (const Side& side : port.sides) {
      if (side.flows.size() < 2 || port.is_slow()) continue;
      if (retests_until_proven ? side.is_proven : is_standard_sure_ && met_all(side, 0)) {
        const double blur = 2 * flows_.noise / std::sqrt(side.ceiling.count);
        const double limit = limit_for(problem_.limit, side.ceiling.count);
        gap = std::max(gap, limit + std::clamp(side.ceiling.speed, 0.0, limit) / 2 + blur);
        const auto neighbours = std::ranges::count_if(
            side.flows, [&](FlowIndex i) { return problem_.speeds[i] > -flows_.limits.nic; });
        const bool has_few_neighbours =
            static_cast<std::size_t>(neighbours) + 1 < parameters.fabric.smallest_unknown_leaf;
        if (has_few_neighbours && !retests_until_proven && may_be_distance(-limit))
          gap = std::max(gap, flows_.limits.pair + blur);
        continue;
      }
      // A cap shows in the flows that it would hold back.
      double reach = 0;
      for (const FlowIndex i : side.flows) reach += std::exp(3 * problem_.speeds[i]);
      sampled.emplace_back(reach, &side);
    }
  }
  const auto last = sampled.begin() + std::ptrdiff_t(std::min(sampled.size(), most_tried));
  std::ranges::partial_sort(sampled, last, {}, &std::pair<double, const Side*>::first);
  for (const auto& hardest : std::span(sampled.begin(), last))
    gap = std::max(gap, deepest_cap_missed(*hardest.second));
  return gap > 0 ? gap : HUGE_VAL;
}

}  // namespace commgauge
