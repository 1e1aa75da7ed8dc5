// One figure for each operation, so that a reader sees what the two sides reached.
#pragma once

#include "analysis/compare/matching.hpp"
#include "analysis/compare/sweep_keys.hpp"

namespace commgauge {

// Of the operation's widest sweep: at the smallest size for latency, and else at the largest.
struct MainFigure {
  SweepKey sweep;
  Bytes bytes = 0;
  std::size_t pairs = 0;            // of which it is the median, if there are several
  std::array<double, 2> time_us{};  // the baseline's first
  std::optional<std::array<double, 2>> busbw_GBps;  // of a large message
};

// The links come first.
std::vector<MainFigure> main_figures_of(const Matching& matching, const SweepKeys& keys);

}  // namespace commgauge
