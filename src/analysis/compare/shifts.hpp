// How the times of one sweep moved, and whether launches differ that much by themselves.
#pragma once

#include "analysis/compare/matching.hpp"

namespace commgauge {

// The mean of log(candidate / baseline) over the rows from `first` up to `last`.
struct Shift {
  std::size_t first = 0;
  std::size_t last = 0;
  double size = 0;
  double error = 0;  // standard; it needs four launches in all
  int freedom = 0;   // degrees of; 0 without an error
  double noise = 0;  // the deviation of one launch
};

Shift shift_of(const Profile& profile, std::size_t first, std::size_t last);

// One bad night of a baseline would pass for its noise, and hide any change. This takes such a
// launch out of the profile, and gives its number.
std::optional<int> set_aside_bad_launch(Profile& profile);

// Single rows, then stretches of 3, 9, 27 and so on, and last all rows.
template <class Visit>
void for_each_window(std::size_t rows, Visit visit) {
  for (std::size_t width = 1; width < rows; width *= 3) {
    for (std::size_t first = 0; first + width <= rows; first += (width + 1) / 2) {
      visit(first, first + width);
    }
  }
  if (rows > 0) visit(0, rows);
}

// Holds the chance of any false alarm, over all profiles, below 5%.
class Judge {
 public:
  Judge(const std::vector<Profile>& profiles, double threshold);

  [[nodiscard]] double least() const { return least_; }  // the threshold, as a logarithm

  // By size, and not overlapping.
  [[nodiscard]] std::vector<Shift> changes(const Profile& profile) const;

  // For a row whose every launch lies far beyond all of the other side's, 1 or -1; otherwise 0.
  [[nodiscard]] int large_direction(const Profile& profile, const MatchedRow& row) const;

  // Inside one host, where ranks land may explain what a few launches show.
  [[nodiscard]] bool could_be_placement(const Profile& profile, const MatchedRow& row) const;
  // For the mean of many rows, of which there are far fewer than rows to pay for.
  [[nodiscard]] bool is_shared_change(const Shift& shift, double tests) const;

  // The largest change that three neighbouring rows could hide, with 95% confidence.
  [[nodiscard]] std::vector<std::pair<Shift, double>> bounds(const Profile& profile) const;

  // Launches a side that would show a change of this size.
  [[nodiscard]] int launches_for(double size, double noise) const;

 private:
  [[nodiscard]] bool exceeds(const Shift& shift, double chance) const;
  [[nodiscard]] std::vector<Shift> seeds(const Profile& profile) const;

  double least_;
  double tests_ = 1;
  double sweeps_ = 0;
  bool is_erratic_ = false;
  mutable std::map<std::pair<int, double>, double> critical_;
};

}  // namespace commgauge
