// Whether the faults of two endpoints could be one.
#pragma once

#include "analysis/diagnose/faults/matrix_diagnosis.hpp"

namespace commgauge {

class Likeness {
 public:
  Likeness(const LinkMatrix& matrix, const std::vector<Fault>& faults);

  // Whether it is plainly slower than the usual endpoint, blamed or not.
  [[nodiscard]] bool is_low(std::size_t endpoint) const;
  [[nodiscard]] bool are_low_alike(std::size_t a, std::size_t b) const;
  // Each fault comes with its first endpoint.
  [[nodiscard]] bool are_alike(const Fault& a, std::size_t of_a, const Fault& b,
                               std::size_t of_b) const;

 private:
  std::vector<double> floors_;
  double usual_floor_;
};

}  // namespace commgauge
