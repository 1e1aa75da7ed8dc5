// The slow pairs and blips of all rails that are not blamed.
#pragma once

#include "analysis/diagnose/slowness/scatter.hpp"

namespace commgauge {

struct Background {
  std::size_t nodes = 0;
  std::size_t edges = 0;
  std::size_t repeats = 0;
  std::size_t bad_repeats = 0;  // that nothing explains yet
  std::size_t blips = 0;        // the same, without the few edges that have the most
  std::size_t cleared = 0;
  std::vector<std::pair<double, const Link*>> scattered;  // by shortfall
  Links undecided;
  Links rarely_bad;

  // Where blips are common, their rate is known only roughly, and they are not quite independent.
  [[nodiscard]] double caution() const {
    return bad_repeats >= (repeats == edges ? 6 : 24) ? 0.005 : 1;
  }
};

// Notes them, and withholds a pass for those that must be measured again.
void report_the_rest(MatrixDiagnosis& diagnosis, Metric metric, Background& all,
                     const Scatter& scatter);

}  // namespace commgauge
