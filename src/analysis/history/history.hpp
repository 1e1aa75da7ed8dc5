// When a series of runs changed. docs/history.md gives the method.
#pragma once

#include "analysis/history/digest.hpp"
#include "commgauge/comparison.hpp"

namespace commgauge {

// A `fault` has no figure of its own: a diagnosis found something, or an operation failed.
enum class EventKind : std::uint8_t { step, drift, recovery, fault, outlier };
constexpr auto names_of(EventKind /*tag*/) {
  return std::array{"step", "drift", "recovery", "fault", "outlier"};
}

// Runs are indices into History::runs.
struct Event {
  EventKind kind = EventKind::step;
  std::size_t run = 0;    // the first that differs
  std::size_t until = 0;  // where a drift ends
  Operation op = Operation::bandwidth;
  std::string subject;  // such as "allreduce, 8 B to 4 KiB" or "bandwidth from h2"
  Bytes min_bytes = 0;
  Bytes max_bytes = 0;
  std::vector<std::string> hosts;
  std::string rail;
  std::optional<double> time_ratio;
  std::optional<double> time_ratio_now;  // if it lasts, and later changes have added or taken some
  std::optional<std::size_t> recovered;
  bool is_current = false;              // it is worse, and lasts into the latest runs
  bool is_lost = false;                 // it lasted, but the latest run or two do not measure it
  std::vector<Difference> differences;  // from the run before

  [[nodiscard]] bool is_worse() const {
    return time_ratio ? *time_ratio > 1 : kind != EventKind::recovery;
  }
};

enum class HostState : std::uint8_t { at_fault, recurring, sinking, recovered, fine };
constexpr auto names_of(HostState /*tag*/) {
  return std::array{"at fault", "recurring", "sinking", "recovered", "fine"};
}

struct HostHistory {
  // What a run showed of it: its time over that of its peers, where that is known.
  struct Visit {
    std::size_t run = 0;
    float time_ratio = 1;
    bool is_blamed = false;
  };

  std::string host;
  HostState state = HostState::fine;
  std::vector<Visit> visits;
  std::size_t runs_blamed = 0;
  std::size_t spells = 0;
  std::string reason;                   // the last for which it was blamed
  std::optional<double> sinking_ratio;  // of its time, so far
};

// One figure over the runs, to be drawn.
struct TrendLine {
  std::string subject;
  std::string detail;
  bool is_rate = false;  // GB/s, or else microseconds
  bool has_changed = false;
  std::vector<std::pair<std::size_t, double>> points;
};

struct History {
  Trend verdict = Trend::inconclusive;
  std::string basis;
  double threshold = 0;
  std::vector<RunStamp> runs;
  std::vector<Event> changes;      // lasting ones, by run
  std::vector<Event> outliers;     // single bad runs
  std::vector<Event> undecided;    // the latest runs look worse, but noise could explain it
  std::vector<HostHistory> hosts;  // all, the worst first
  std::vector<TrendLine> trends;
  std::vector<Coverage> coverage;
};

struct HistoryOptions {
  double threshold = 0.05;  // the smallest change that matters
  std::optional<std::size_t> last;
  std::optional<double> since_s;
};

// The runs may come in any order. `unread` is the files that gave none.
History history_of(std::vector<RunDigest> runs, std::vector<Coverage> unread,
                   const HistoryOptions& options);

// "12% slower".
std::string describe_ratio(double time_ratio);
// "allreduce, 8 B to 4 KiB: 12% slower".
std::string describe(const Event& event);

}  // namespace commgauge
