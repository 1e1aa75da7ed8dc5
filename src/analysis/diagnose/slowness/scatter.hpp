// Tells broken paths from collisions and noise, by the company that they keep: a broken path is
// rare and stands apart, while the others come in numbers and in all depths.
#pragma once

#include "analysis/diagnose/facts/remarks.hpp"
#include "analysis/diagnose/slowness/search.hpp"

namespace commgauge {

// The pairs of all rails that no host or switch explains.
class Scatter {
 public:
  explicit Scatter(const std::vector<SlownessSearch>& rails);

  // Whether a slow edge cannot be put down to chance.
  [[nodiscard]] bool stands_apart(const SlownessSearch& rail, const Edge& edge) const;
  // The shortfall from which one more would, if that is more than the limit for a pair.
  [[nodiscard]] double floor() const { return floor_; }
  // How many are slow, what that points to and what it costs.
  [[nodiscard]] std::optional<property::SlowPairsAllOver> summary() const;

 private:
  struct Sample {
    double shortfall = 0;  // of the worse direction, at the first look
    bool is_slow = false;
    bool is_in_tail = false;  // beyond plain noise
    bool is_inside = false;   // a leaf, where flows share no uplink
    bool is_crowded = false;
    bool is_alone = false;
    bool may_share = false;  // an uplink with other pairs
    double back = 0;         // the shortfall of the better direction
  };
  using Samples = std::vector<Sample>;

  void add(const SlownessSearch& rail);
  // The least shortfall that stands apart among these.
  double cutoff_of(Samples samples);

  // Noise and collisions that hit one direction at a time seldom hit both.
  [[nodiscard]] double cutoff_both_ways() const;

  Metric metric_ = Metric::bandwidth;
  Samples samples_;
  bool spares_leaves_ = false;
  double cutoff_ = 0;
  double cutoff_inside_ = 0;
  double cutoff_both_ways_ = 0;
  double floor_ = 0;
};

}  // namespace commgauge
