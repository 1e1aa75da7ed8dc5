// What a set of speeds shows: its highest level, its noise, and how likely each speed is.
// Speeds are logarithms, so a difference is a ratio.
#pragma once

#include <optional>
#include <vector>

namespace commgauge {

using Speeds = std::vector<float>;

// Speeds that differ only by noise.
struct SpeedLevel {
  double speed = 0;
  double noise = 0;  // a standard deviation
  std::size_t count = 0;
};

// The noise of the level that most speeds lie on, however many other levels there are.
double rough_noise(Speeds speeds);

// The highest level that at least `support` speeds reach; fewer are lucky readings. The first finds
// its noise from a guess, and the second takes that as given.
SpeedLevel top_level(Speeds speeds, std::size_t support, double guess);
double top_speed(Speeds speeds, std::size_t support, double noise);

// The level of the very best speeds, given the noise. A port can carry at least that.
SpeedLevel ceiling_of(Speeds speeds, double noise);

double quantile_of(Speeds speeds, double fraction);
double mean_of(const Speeds& speeds);

// A density covers these speeds, against a standard of 0.
inline constexpr double slowest_speed = -8;
inline constexpr double fastest_speed = 2;

// The speeds of healthy pairs, with whatever distance and company do to them.
class SpeedDensity {
 public:
  explicit SpeedDensity(double noise);

  void add(double speed);
  // Ends the adding. Where it has seen few speeds, it goes by `prior`.
  void settle(const SpeedDensity* prior = nullptr);

  [[nodiscard]] double at(double speed) const { return density_[bin_of(speed)]; }
  [[nodiscard]] double share_above(double speed) const { return above_[bin_of(speed)]; }
  // The same as at(), for pairs that pass a port which carries no more than `cap`.
  [[nodiscard]] double under_cap(double speed, double cap) const;

 private:
  [[nodiscard]] std::size_t bin_of(double speed) const;

  double noise_;
  double count_ = 0;
  std::vector<double> density_;
  std::vector<double> above_;
};

}  // namespace commgauge
