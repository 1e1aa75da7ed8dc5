// What a soak saw: the times at which pairs stalled, or ran far below their own usual rate.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "commgauge/hardware.hpp"
#include "commgauge/record.hpp"

namespace commgauge {

struct SoakPair {
  std::string src;
  std::string dst;

  bool operator==(const SoakPair&) const = default;
};

// The counters of one host that rose about the time of an event.
struct SoakCounters {
  std::string host;
  Facts rises;

  bool operator==(const SoakCounters&) const = default;
};

// One stall or dip.
struct SoakEvent {
  double start_s = 0;  // since the soak began
  double duration_s = 0;
  double share = 0;             // of their usual rate, that its pairs kept
  std::vector<SoakPair> pairs;  // the first few
  std::vector<SoakCounters> counters;

  bool operator==(const SoakEvent&) const = default;
};

// What the pairs of an event have in common.
enum class SoakPlace : std::uint8_t {
  end,      // one end was slow with one partner after another
  pair,     // it was over before the partners changed
  many,     // many pairs were slow at once
  no_pair,  // all ranks waited between two rounds
};
constexpr auto names_of(SoakPlace /*tag*/) { return std::array{"end", "pair", "many", "no_pair"}; }

// All events of one place. An end is a host or, in a soak inside hosts, a rank.
struct SoakSeries {
  SoakPlace place = SoakPlace::end;
  std::vector<std::string> ends;       // of `many`, those that were slow most often
  std::vector<std::string> endpoints;  // the ranks of those ends that were slow

  std::uint64_t count = 0;
  std::uint64_t stalls = 0;     // of those, the ones in which next to nothing arrived
  std::uint64_t sending = 0;    // the dips in what the first end sent
  std::uint64_t receiving = 0;  // and in what it received
  std::uint64_t starved = 0;    // the events in which a rank did not get its processor

  double total_s = 0;
  double lost_s = 0;  // the part of `total_s` that the usual rate would have saved
  double longest_s = 0;
  double first_s = 0;  // when the first and the last began
  double last_s = 0;
  std::vector<SoakEvent> events;  // the first few, and the last few

  bool operator==(const SoakSeries&) const = default;
};

struct Soak {
  BackendKind backend = BackendKind::mpi;
  MemoryKind memory = MemoryKind::host;
  int nodes = 2;        // 1 if its pairs lie inside hosts
  std::string started;  // UTC, ISO 8601
  double planned_s = 0;
  double duration_s = 0;
  std::uint64_t ends = 0;
  std::uint64_t verified_bytes = 0;
  double busy_share = 0;  // of the time in which the usual rank had data in flight

  // A fall to this share of the usual rate that lasts this long would have been seen.
  double visible_share = 0;
  double visible_s = 0;
  std::vector<SoakSeries> series;

  bool operator==(const Soak&) const = default;
};

}  // namespace commgauge
