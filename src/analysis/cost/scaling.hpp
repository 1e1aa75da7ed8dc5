// One operation on groups that differ only in size, and how its time grows with them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/cost/curve.hpp"

namespace commgauge {

class Scaling {
 public:
  // The curves are in ascending order: all inside one node, or all across nodes. For the latter,
  // `one_node_us` is the latency of the same ranks on a single node.
  Scaling(Operation op, std::vector<Curve> curves, std::optional<double> one_node_us);

  [[nodiscard]] Operation op() const { return op_; }
  [[nodiscard]] const std::vector<Curve>& curves() const { return curves_; }
  [[nodiscard]] bool is_local() const { return curves_[0].shape().nodes == 1; }
  // What grows: the nodes, or inside a node the ranks.
  [[nodiscard]] double scale_of(const Shape& shape) const {
    return is_local() ? shape.ranks : shape.nodes;
  }
  // The group of this series that has the scale of `target`.
  [[nodiscard]] Shape counterpart(const Shape& target) const;

  // The same series without the runs that stop far short of a size that others reach; nothing if
  // there are none.
  [[nodiscard]] std::optional<Scaling> reaching(double bytes) const;
  // The sizes below this one after which reaching() leaves a run out.
  [[nodiscard]] std::vector<double> ends_below(double bytes) const;
  // Messages one after another, by the algorithm that the latencies suggest.
  [[nodiscard]] double rounds_on(int ranks) const;

  [[nodiscard]] Guess guess(const Shape& shape, double bytes) const;
  [[nodiscard]] std::optional<Backtest> backtest() const;

 private:
  // latency(x) = base_us + slope * (stretched(x) - stretched(base)), where x is stretched by its
  // logarithm if `power` is 0, and is left as it is if that is 1.
  struct Growth {
    double power = 0;
    double slope = 0;
    double misfit = 0;
  };

  [[nodiscard]] Growth fit(std::span<const Curve> runs, double power) const;
  [[nodiscard]] std::vector<Growth> fits_to(std::span<const Curve> runs) const;
  [[nodiscard]] double latency_us(const Growth& growth, const Curve& base, double scale) const;
  [[nodiscard]] double carry(const Curve& from, const Shape& to, double bytes,
                             double latency_us) const;
  [[nodiscard]] std::vector<double> excess_growth(double bytes) const;
  [[nodiscard]] std::vector<double> find_excess_by_doubling() const;
  [[nodiscard]] double find_latency_surprise() const;
  [[nodiscard]] double with_excess(const Curve& base, const Shape& shape, double bytes) const;
  [[nodiscard]] Guess between(const Curve& below, const Curve& above, const Shape& shape,
                              double bytes) const;
  [[nodiscard]] Guess beyond(const Curve& base, const Shape& shape, double bytes) const;

  Operation op_;
  std::vector<Curve> curves_;
  std::optional<double> one_node_us_;
  Growth growth_;
  double raggedness_ = 0;
  double latency_surprise_ = 0;
  std::vector<Growth> rivals_;  // that fit nearly as well
  // The median of excess_growth() at each power of two that spans the largest run's sizes.
  std::vector<double> excess_by_doubling_;
};

}  // namespace commgauge
