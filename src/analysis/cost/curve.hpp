// The measured time of one operation on one group, against size.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "commgauge/prediction.hpp"

namespace commgauge {

// A time whose 80% range is from us / e^down to us * e^up.
struct Guess {
  double us = 0;
  double down = 0;
  double up = 0;
  Basis basis = Basis::measured;

  // Independent uncertainties add as squares.
  void widen(double more_down, double more_up) {
    down = std::hypot(down, more_down);
    up = std::hypot(up, more_up);
  }
  // For another assumption that is about as likely.
  void allow(double other_us) {
    widen(std::max(std::log(us / other_us), 0.0), std::max(std::log(other_us / us), 0.0));
  }
};

class Curve {
 public:
  // There must be at least one size, and each must have a time.
  Curve(Shape shape, const std::map<Bytes, std::vector<const Record*>>& records);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const std::vector<double>& sizes() const { return sizes_; }
  // The time that is left when the size shrinks to nothing.
  [[nodiscard]] double latency_us() const { return latency_us_; }

  // For a curve that does not show it.
  void set_latency(double us) {
    latency_us_ = std::clamp(us, latency_us_, std::max(0.95 * times_us_[0], latency_us_));
  }

  [[nodiscard]] bool shows_latency() const;
  [[nodiscard]] bool shows_bandwidth() const { return times_us_.back() > 2 * latency_us_; }
  // How many doublings the size lies outside what was measured. Below latency, nothing changes.
  [[nodiscard]] double gap(double bytes) const;

  // How much the time falls from one size to the next, as a logarithm, on average.
  [[nodiscard]] double raggedness() const;

  [[nodiscard]] double at(double bytes) const;
  [[nodiscard]] Guess guess(double bytes) const;

 private:
  [[nodiscard]] double on_line(std::size_t from, std::size_t to, double bytes) const;
  [[nodiscard]] double find_latency() const;
  [[nodiscard]] double last_slope() const;

  Shape shape_;
  std::vector<double> sizes_;
  std::vector<double> times_us_;
  std::vector<double> noise_;
  double latency_us_ = 0;
};

}  // namespace commgauge
