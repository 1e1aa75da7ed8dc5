#include "analysis/compare/fitted_links.hpp"

#include <numeric>

#include "results/text.hpp"

namespace commgauge {
namespace {

// In any unit, since each side is held against its own standard.
double rate_on_side(const MatchedRow& row, std::size_t side, Operation op) {
  double log_time = 0;
  for (const Sample& sample : row.sides.at(side))
    log_time += sample.log_time / static_cast<double>(row.sides.at(side).size());
  const Bytes bytes = op == Operation::latency ? 1 : std::max<Bytes>(row.bytes, 1);
  return static_cast<double>(bytes) / std::exp(log_time);
}

PortProblem endpoints_as_ports(const Flows& flows, double least) {
  PortProblem problem{.port_of = std::vector<PortIndex>(flows.node_count()),
                      .ports = flows.node_count(),
                      .kinds = std::vector(flows.all.size(), FlowKind::usual),
                      .limit = least,
                      .least_loss = std::min(least, parameters.slight_loss.log()),
                      .are_nics = true};
  std::iota(problem.port_of.begin(), problem.port_of.end(), 0);
  for (const Flow& flow : flows.all) problem.speeds.push_back(flow.best);
  return problem;
}

// Its flows are the links of its matrix, in their order.
struct FittedSide {
  FittedSide(const LinkMatrix& matrix, double least)
      : flows(flows_of(matrix, Metric::bandwidth, matrix.is_local(matrix.links[0]), {})),
        ports(flows, endpoints_as_ports(flows, least)) {}

  [[nodiscard]] bool is_at_ceiling(FlowIndex i, const Side& side) const {
    return flows.all[i].best > side.ceiling.speed - flows.level_width();
  }

  Flows flows;
  Capacities ports;
};

// Those with sound peers, or else with peers that carry plainly more.
LinkIndices own_links_of(const FittedSide& slower, const Side& slow, const FittedSide& faster,
                         const Side& fast) {
  LinkIndices with_sound;
  LinkIndices with_better;
  for (const FlowIndex i : slow.flows) {
    if (!slower.is_at_ceiling(i, slow) || !faster.is_at_ceiling(i, fast)) continue;
    const auto [sender, receiver] = slower.ports.sides_of(slower.flows.all[i]);
    const Side& peer = *(sender == &slow ? receiver : sender);
    if (!peer.is_slow && peer.ceiling.speed > slow.ceiling.speed / 2) with_sound.push_back(i);
    if (peer.ceiling.speed > slow.ceiling.speed + slower.flows.level_width())
      with_better.push_back(i);
  }
  return with_sound.empty() ? with_better : with_sound;
}

std::vector<ChangedEnd> ends_that_fell(const FittedSide& slower, const FittedSide& faster,
                                       double least) {
  std::vector<ChangedEnd> ends;
  for (PortIndex port = 0; port < slower.flows.node_count(); ++port) {
    for (std::size_t way = 0; way < 2; ++way) {
      const Side& slow = slower.ports[port].sides.at(way);
      const Side& fast = faster.ports[port].sides.at(way);
      if (slow.flows.empty()) continue;
      const FlowIndex any = slow.flows[0];
      // One that was slow before, and has fallen with all the others, has not changed by itself.
      const bool all_fell = faster.flows.all[any].standard - slower.flows.all[any].standard > least;
      if (fast.ceiling.speed - slow.ceiling.speed <
          (all_fell ? std::max(least, slower.flows.level_width()) : least / 2))
        continue;
      ChangedEnd end{.endpoint = port,
                     .direction = !slower.flows.directed ? Direction::both
                                  : way == 0             ? Direction::send
                                                         : Direction::receive,
                     .ceiling = slow.ceiling.speed,
                     .links = {slow.flows.begin(), slow.flows.end()},
                     .own = own_links_of(slower, slow, faster, fast)};
      // A ceiling that healthy pairs often read proves no fault, yet it is a change if it fell.
      if (end.own.size() >= (slow.is_slow ? 1U : 3U)) ends.push_back(std::move(end));
    }
  }
  std::ranges::stable_sort(ends, {}, &ChangedEnd::ceiling);
  return ends;
}

}  // namespace

FittedLinks::FittedLinks(const std::vector<const Profile*>& links, std::optional<Bytes> size,
                         double least) {
  arrange(links, size);
  if (profiles_.empty()) return;
  const FittedSide baseline(matrices_[0], least);
  const FittedSide candidate(matrices_[1], least);
  ends_ = {ends_that_fell(baseline, candidate, least), ends_that_fell(candidate, baseline, least)};
  for (const Component& part : candidate.flows.parts)
    parts_.emplace_back(part.flows.begin(), part.flows.end());
}

void FittedLinks::arrange(const std::vector<const Profile*>& links, std::optional<Bytes> size) {
  struct Rated {
    const Profile* profile;
    std::array<double, 2> rates;
    std::pair<std::uint32_t, std::uint32_t> ends;
  };
  std::vector<Rated> rated;
  std::vector<Endpoint> endpoints;
  for (const Profile* link : links) {
    const Record& example = *link->examples[1];
    const auto row = link->rows.size() == 1
                         ? link->rows.begin()
                         : std::ranges::find(link->rows, size, &MatchedRow::bytes);
    if (row == link->rows.end() || example.src == example.dst) continue;
    const std::array rates{rate_on_side(*row, 0, example.op), rate_on_side(*row, 1, example.op)};
    if (!std::isnormal(rates[0]) || !std::isnormal(rates[1])) continue;
    rated.push_back({link, rates});
    for (const Endpoint end : {example.src, example.dst}) {
      if (endpoint_named_.try_emplace(end.view()).second) endpoints.push_back(end);
    }
  }
  if (rated.empty()) return;
  std::ranges::sort(endpoints, natural_less, [](Endpoint end) { return end.view(); });
  for (std::uint32_t i = 0; i < endpoints.size(); ++i) endpoint_named_[endpoints[i].view()] = i;
  for (Rated& one : rated) {
    const Record& example = *one.profile->examples[1];
    one.ends = {endpoint_named_[example.src.view()], endpoint_named_[example.dst.view()]};
  }
  std::ranges::stable_sort(rated, {}, &Rated::ends);
  for (const Rated& one : rated) profiles_.push_back(one.profile);
  for (std::size_t side = 0; side < 2; ++side) {
    LinkMatrix& matrix = matrices_.at(side);
    matrix.op = profiles_[0]->examples[1]->op;
    matrix.endpoints = endpoints;
    for (const Endpoint end : endpoints) matrix.hosts.push_back(end.host());
    for (const Rated& one : rated) {
      Link& link = matrix.links.emplace_back(Link{one.ends.first, one.ends.second});
      link.firsts.at(static_cast<std::size_t>(Metric::bandwidth)) = one.rates.at(side);
    }
  }
}

double FittedLinks::shift(std::size_t link) const {
  return std::log(matrices_[0].links[link].value(Metric::bandwidth).value() /
                  matrices_[1].links[link].value(Metric::bandwidth).value());
}

std::optional<std::size_t> FittedLinks::link_of(const Record& record) const {
  const auto src = endpoint_named_.find(record.src.view());
  const auto dst = endpoint_named_.find(record.dst.view());
  if (src == endpoint_named_.end() || dst == endpoint_named_.end()) return std::nullopt;
  const Link* const link = matrix().find(src->second, dst->second);
  if (link == nullptr) return std::nullopt;
  return static_cast<std::size_t>(link - matrix().links.data());
}

}  // namespace commgauge
