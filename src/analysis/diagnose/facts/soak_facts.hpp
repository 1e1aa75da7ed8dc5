// The stalls and dips of a soak.
#pragma once

#include "analysis/diagnose/facts/scope.hpp"
#include "commgauge/soak.hpp"

namespace commgauge {

namespace cause {

// All events that are put down to one place.
struct SoakEvents {
  SoakSeries series;
  std::string started;  // the soak, in UTC
  double soak_s = 0;

  [[nodiscard]] bool are_stalls() const { return 2 * series.stalls > series.count; }
  [[nodiscard]] bool are_of_processor() const { return 2 * series.starved > series.count; }
  [[nodiscard]] Direction direction() const {
    return series.sending > 3 * series.receiving   ? Direction::send
           : series.receiving > 3 * series.sending ? Direction::receive
                                                   : Direction::both;
  }
};

}  // namespace cause

namespace pattern {

struct SlowTogetherInSoak {};

}  // namespace pattern

namespace alternative {

struct PassingDisturbance {};

}  // namespace alternative

namespace subject {

struct SoakOf {
  LinkSet links;
};

}  // namespace subject

namespace reason {

struct Soaked {
  Soak soak;  // without its series
  bool had_events = false;
};

}  // namespace reason

namespace warning {

// They are too few, or too evenly spread, to blame anything.
struct RareSoakEvents {
  Names hosts;  // of the worst
  cause::SoakEvents worst;
  std::uint64_t count = 0;
};

}  // namespace warning
}  // namespace commgauge
