// Chooses the measurements that bear most on a question, and translates between them and it.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/cost/distinct.hpp"
#include "analysis/cost/evidence.hpp"
#include "analysis/cost/link_model.hpp"
#include "analysis/matrix/traffic.hpp"
#include "commgauge/error.hpp"

namespace commgauge {
namespace {

// More ranks than this on a node are held up by their copies, and no longer by its NICs.
constexpr double ranks_that_fill_nics = 8;

// How far an operation is from what its relative suggests, as a logarithm, four times in five.
// docs/how-it-works/performance.md has the check.
constexpr double derived_latency_uncertainty = 1.1;
double derived_transfer_uncertainty(BackendKind backend, Operation op) {
  if (backend != BackendKind::nccl) return 0.9;
  return has(op, trait::rooted) || is_all_to_all(op) ? 0.5 : 0.15;
}

// Those that move data in much the same way, the closest first.
std::vector<Operation> relatives_of(Operation op) {
  using O = Operation;
  switch (op) {
    case O::allreduce:
      return {O::reduce_scatter, O::allgather};
    case O::allgather:
      return {O::reduce_scatter, O::allreduce};
    case O::reduce_scatter:
      return {O::allgather, O::allreduce};
    case O::alltoallv:
      return {O::alltoall, O::allgather, O::reduce_scatter, O::allreduce};
    case O::alltoall:
    case O::sendrecv:
      return {O::allgather, O::reduce_scatter, O::allreduce};
    case O::broadcast:
      return {O::reduce, O::allgather, O::allreduce, O::reduce_scatter};
    case O::reduce:
      return {O::broadcast, O::reduce_scatter, O::allreduce, O::allgather};
    case O::gather:
      return {O::scatter, O::allgather};
    case O::scatter:
      return {O::gather, O::allgather};
    case O::barrier:
      return {O::allreduce};
    default:
      return {};
  }
}

double apart(double left, double right) { return std::abs(std::log2(left / right)); }

const Scaling* closest(const Evidence& evidence, Operation op, const Shape& target) {
  const Scaling* best = nullptr;
  std::pair<bool, double> least;
  for (const Scaling& series : evidence.series) {
    if (series.op() != op || series.is_local() != (target.nodes == 1)) continue;
    const bool has_other_links =
        evidence.is_over_nvlink(series) != evidence.is_over_nvlink(op, target.nodes);
    for (const Curve& curve : series.curves()) {
      const Shape& own = curve.shape();
      const double distance = apart(own.ranks_per_node(), target.ranks_per_node()) +
                              apart(own.sharing, target.sharing) +
                              apart(own.nodes, target.nodes) / 2;
      if (best != nullptr && std::pair(has_other_links, distance) >= least) continue;
      best = &series;
      least = {has_other_links, distance};
    }
  }
  return best;
}

const Curve& nearest_curve(const Scaling& series, const Shape& shape) {
  return *std::ranges::min_element(series.curves(), {}, [&](const Curve& curve) {
    return apart(series.scale_of(curve.shape()), series.scale_of(shape));
  });
}

void warn_of_leaps(const Scaling& series, const Shape& shape, double bytes, Estimate& estimate) {
  const Operation op = series.op();
  const Shape& largest = series.curves().back().shape();
  if (const double leap = series.scale_of(shape) / series.scale_of(largest);
      leap > farthest_trusted_factor) {
    estimate.warnings.emplace_back(cost_warning::FarAboveLargestRun{op, largest, leap});
  }
  const Shape& smallest = series.curves().front().shape();
  if (const double leap = series.scale_of(smallest) / series.scale_of(shape);
      leap > farthest_trusted_factor) {
    estimate.warnings.emplace_back(cost_warning::FarBelowSmallestRun{op, smallest, leap});
  }
  const Curve& curve = nearest_curve(series, shape);
  if (curve.gap(bytes) <= std::log2(farthest_trusted_factor)) return;
  if (bytes < curve.sizes()[0]) {
    estimate.warnings.emplace_back(cost_warning::LatencyNotMeasured{op});
  } else {
    estimate.warnings.emplace_back(cost_warning::FarAboveLargestSize{op});
  }
}

void raise_to(const Estimate& floor, Estimate& estimate) {
  if (floor.time_us > estimate.time_us) {
    estimate.time_us = floor.time_us;
    estimate.basis = Basis::extrapolated;
    if (floor.is_derived()) estimate.source = floor.source;
    for (const CostWarning& warning : floor.warnings) add_distinct(estimate.warnings, warning);
  }
  estimate.low_us = std::max(estimate.low_us, floor.low_us);
  estimate.high_us = std::max(estimate.high_us, floor.high_us);
}

// The series ran another operation or another layout, or both. It is asked for the size that puts
// as much through each NIC.
Guess translate(const Scaling& series, BackendKind backend, Operation op, const Shape& shape,
                double same_traffic) {
  const Shape own = series.counterpart(shape);
  const double by_passes = passes(op) / passes(series.op());
  const double by_rounds =
      (op == series.op() ? series.rounds_on(shape.ranks) : rounds(op, shape.ranks)) /
      series.rounds_on(own.ranks);
  Guess guess = series.guess(own, same_traffic / by_passes);
  const double latency_us = std::min(series.guess(own, 0).us, guess.us);
  const double transfer_us = by_passes * (guess.us - latency_us);
  // Which algorithm a library takes is not known, and the two accounts of latency differ in that.
  guess.us = transfer_us + latency_us * std::sqrt(by_passes * by_rounds);
  guess.allow(transfer_us + latency_us * by_passes);
  guess.allow(transfer_us + latency_us * by_rounds);
  if (op != series.op()) {
    const auto with_uncertainty = [&](double sign) {
      return std::abs(std::log(std::lerp(std::exp(sign * derived_latency_uncertainty),
                                         std::exp(sign * derived_transfer_uncertainty(backend, op)),
                                         transfer_us / guess.us)));
    };
    guess.widen(with_uncertainty(-1), with_uncertainty(1));
  }
  if (own != shape) guess.widen(0.15, 0.2);
  if (op != series.op() || own != shape) guess.basis = Basis::extrapolated;
  return guess;
}

Estimate price_by_series(const Scaling& all, const Evidence& evidence, Operation op,
                         const Shape& shape, double bytes, double network_scale) {
  const LinkRates& rates = evidence.rates;
  const std::optional<Scaling> some = all.reaching(bytes);
  const Scaling& series = some ? *some : all;
  const Shape own = series.counterpart(shape);
  const auto size_with = [&](int nics) {
    const auto in_use = [&](const Shape& group) {
      return std::min(nics, group.ranks_per_node() * group.sharing);
    };
    if (shape.nodes == 1) return bytes * (traffic(op, shape) / traffic(series.op(), own));
    const double crowding = is_all_to_all(op) && !is_all_to_all(series.op())
                                ? std::max(own.ranks_per_node() / ranks_that_fill_nics, 1.0)
                                : 1;
    return bytes * (traffic(op, shape) / traffic(series.op(), own)) * in_use(own) / in_use(shape) /
           crowding / network_scale;
  };
  const double size = size_with(rates.nics.value_or(1));
  Guess guess = translate(series, evidence.backend, op, shape, size);
  Estimate estimate;
  if (const double other = size_with(1 << 20); !rates.nics && apart(other + 1, size + 1) > 0.01) {
    guess.allow(translate(series, evidence.backend, op, shape, other).us);
    estimate.warnings.emplace_back(cost_warning::OtherRanksPerNode{});
  }
  warn_of_leaps(series, shape, size, estimate);
  estimate.time_us = guess.us;
  estimate.low_us = guess.us / std::exp(guess.down);
  estimate.high_us = guess.us * std::exp(guess.up);
  estimate.basis = shape.nodes > 1 && network_scale != 1 ? Basis::extrapolated : guess.basis;
  if (op != series.op()) estimate.source = price_source::Relative{series.op()};

  // Far beyond the measured sizes, the links know more about bandwidth than the slope does.
  const Curve& curve = nearest_curve(series, shape);
  const double largest = curve.sizes().back();
  if (size <= std::max(farthest_trusted_factor * largest, 4096.0)) return estimate;
  const bool has_rate =
      shape.nodes > 1 ? rates.inter_GBps.has_value() : rates.intra_GBps.has_value();
  if (!curve.shows_bandwidth() && largest < 64 * kibibyte) {
    if (has_rate) return price_by_links(rates, op, shape, bytes, network_scale);
    throw InputError(
        fmt::format("{} was measured only with small messages, which do not show its bandwidth. "
                    "Measure larger sizes with bench, or give {} RATE",
                    name_of(series.op()), shape.nodes > 1 ? "--inter" : "--intra"));
  }
  // Inside a node, a collective may use more links than a pair does.
  if (has_rate && shape.nodes > 1) {
    const LinkRates at_best{{}, rates.inter_GBps, rates.nics.value_or(1 << 20), 0, 0};
    Estimate floor = price_by_links(at_best, op, shape, bytes, network_scale);
    floor.warnings.clear();
    if (floor.time_us > 1.1 * estimate.time_us) raise_to(floor, estimate);
  }
  return estimate;
}

// Where a run that stops short is left out, the others must not give less than it did.
Estimate price_without_a_fall(const Scaling& series, const Evidence& evidence, Operation op,
                              const Shape& shape, double bytes, double network_scale) {
  Estimate estimate = price_by_series(series, evidence, op, shape, bytes, network_scale);
  for (const double last_bytes : series.ends_below(bytes)) try {
      Estimate floor = price_by_series(series, evidence, op, shape, last_bytes, network_scale);
      floor.warnings.clear();
      if (floor.time_us > estimate.time_us) raise_to(floor, estimate);
    } catch (const InputError&) {
      continue;  // it showed no bandwidth, and gave no time there
    }
  return estimate;
}

const Scaling* source_of(const Evidence& evidence, Operation op, const Shape& shape) {
  const Scaling* series = closest(evidence, op, shape);
  for (const Operation relative : relatives_of(op)) {
    if (series == nullptr) series = closest(evidence, relative, shape);
  }
  return series;
}

bool outgrows_nvlink(const Evidence& evidence, const Scaling& series, const Shape& shape) {
  return evidence.is_over_nvlink(series) && shape.nodes > evidence.nvlink_hosts;
}

// Runs inside one NVLink domain say nothing of the NICs, which a larger group must go through.
void bound_by_nics(const Evidence& evidence, Operation op, const Shape& shape, double bytes,
                   double network_scale, Estimate& estimate) {
  const int domain = evidence.nvlink_hosts;
  LinkRates rates = evidence.rates;
  if (!rates.inter_GBps) {
    throw InputError(
        fmt::format("{} was measured only over NVLink, which joined {} hosts. {} nodes must also "
                    "use the NICs, and their speed was not measured. Give it with --inter RATE, or "
                    "give --from a result of check",
                    name_of(op), domain, shape.nodes));
  }
  // Such hosts have a NIC for each GPU.
  const int nics = rates.nics.value_or(shape.ranks_per_node() * shape.sharing);
  rates.nics = nics;
  Estimate floor = price_by_links(rates, op, partners_in(op, shape), bytes, network_scale);
  floor.warnings.clear();
  // At best, the library keeps on NVLink all that it can, and pools the NICs of a domain.
  floor.low_us *= is_all_to_all(op) ? (shape.nodes - domain) / (shape.nodes - 1.0) : 1.0 / domain;
  raise_to(floor, estimate);
  add_distinct(estimate.warnings,
               cost_warning::BeyondNvlinkDomain{domain, nics, *rates.inter_GBps});
}

void require_sense(Operation op, const Shape& shape) {
  const Family family = family_of(op);
  if (family == Family::copy || family == Family::mailbox || !is_typical({.op = op})) {
    throw InputError(fmt::format("{} cannot be predicted; it can only be measured", name_of(op)));
  }
  if (shape.nodes < 1 || shape.sharing < 1 || shape.ranks < std::max(shape.nodes, 2)) {
    throw InputError(fmt::format(
        "cannot predict for {}: there must be at least two ranks, and at least one on each node",
        describe(shape)));
  }
  if (family == Family::pair && shape.ranks != 2) {
    throw InputError(fmt::format("{} runs between two ranks; give --ranks 2", name_of(op)));
  }
}

}  // namespace

struct CostModel::Data : Evidence {};

CostModel::CostModel(const Results& results, const CostOptions& options)
    : data_(std::make_shared<Data>(Data{gather_evidence(results, options)})) {}

Estimate CostModel::price(Operation op, Shape shape, Bytes bytes, double network_scale) const {
  require_sense(op, shape);
  if (shape.nodes == 1) shape.sharing = 1;
  const double size = has(op, trait::sizeless) ? 0 : static_cast<double>(bytes);
  const Scaling* const series = source_of(*data_, op, shape);
  const Shape inside{1, shape.ranks_per_node()};
  const Shape whole = shape;
  if (series == nullptr || series->op() != op) shape = partners_in(op, shape);
  Estimate estimate = series == nullptr
                          ? price_by_links(data_->rates, op, shape, size, network_scale)
                          : price_without_a_fall(*series, *data_, op, shape, size, network_scale);
  if (series != nullptr && outgrows_nvlink(*data_, *series, whole))
    bound_by_nics(*data_, op, whole, size, network_scale, estimate);

  // However fast the network, the part inside each node remains.
  const bool is_as_measured =
      series != nullptr && series->counterpart(shape) == shape && network_scale <= 1;
  const bool knows_inside = source_of(*data_, op, inside) != nullptr || data_->rates.intra_GBps;
  if (shape.nodes > 1 && inside.ranks > 1 && !is_as_measured && knows_inside) {
    raise_to(price(op, inside, is_all_to_all(op) ? bytes / static_cast<Bytes>(shape.nodes) : bytes),
             estimate);
  }
  return estimate;
}

std::vector<Shape> CostModel::shapes(std::optional<Operation> op) const {
  std::vector<Shape> shapes;
  for (const Scaling& series : data_->series) {
    if (op ? series.op() != op : family_of(series.op()) != Family::collective) continue;
    for (const Curve& curve : series.curves()) shapes.push_back(curve.shape());
  }
  std::ranges::sort(shapes, {}, [](const Shape& one) { return std::pair(one.nodes, one.ranks); });
  return shapes;
}

std::optional<Backtest> CostModel::backtest(Operation op, Shape near) const {
  const Scaling* const series = source_of(*data_, op, near);
  if (series == nullptr || outgrows_nvlink(*data_, *series, near)) return std::nullopt;
  return series->backtest();
}

std::optional<MeasuredRuns> CostModel::runs_behind(Operation op, Shape shape) const {
  const Scaling* const series = source_of(*data_, op, shape);
  if (series == nullptr) return std::nullopt;
  MeasuredRuns runs{series->op()};
  for (const Curve& curve : series->curves()) runs.shapes.push_back(curve.shape());
  return runs;
}

BackendKind CostModel::backend() const { return data_->backend; }
MemoryKind CostModel::memory() const { return data_->memory; }
const LinkRates& CostModel::rates() const { return data_->rates; }
const std::vector<CostWarning>& CostModel::warnings() const { return data_->warnings; }

}  // namespace commgauge
