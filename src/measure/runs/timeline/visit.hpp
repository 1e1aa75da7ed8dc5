// What the ranks of a soak tell rank 0 after each round.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace commgauge {

// How fast data reached one rank from its partner. Every step of a soak moves the same amount.
struct Visit {
  // The steps that began in one eighth of the round. Times count from the start of the round.
  struct Part {
    float start_s = 0;
    float end_s = 0;
    float network_s = 0;  // without the time that the rank took to fill and verify buffers
    std::uint32_t steps = 0;

    [[nodiscard]] double step_s() const { return static_cast<double>(network_s) / steps; }
  };

  int src = -1;  // if the rank had no partner
  std::array<Part, 8> parts{};
  float starved_s = 0;  // for which the rank did not get its processor

  void add_step(double start_s, double end_s, double network_s, double round_s) {
    const auto index =
        static_cast<std::size_t>(start_s / round_s * static_cast<double>(parts.size()));
    Part& part = parts.at(std::min(index, parts.size() - 1));
    if (part.steps++ == 0) part.start_s = static_cast<float>(start_s);
    part.end_s = static_cast<float>(end_s);
    part.network_s += static_cast<float>(network_s);
  }
};

struct SoakRound {
  double start_s = 0;         // since the soak began
  double waited_s = 0;        // by all ranks, before and after their visits
  std::vector<Visit> visits;  // by receiving rank
};

}  // namespace commgauge
