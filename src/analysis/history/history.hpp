// When a series of runs changed. docs/how-it-works/changes.md gives the method.
#pragma once

#include "analysis/history/history_coverage.hpp"
#include "analysis/history/spells.hpp"
#include "commgauge/trend.hpp"

namespace commgauge {

// A `fault` has no figure of its own: a diagnosis found something, or an operation failed. One
// that comes and goes is `recurring`.
enum class EventKind : std::uint8_t { step, drift, recovery, fault, outlier, recurring };
constexpr auto names_of(EventKind /*tag*/) {
  return std::array{"step", "drift", "recovery", "fault", "outlier", "recurring"};
}

// Runs are indices into History::runs.
struct Event {
  EventKind kind = EventKind::step;
  std::size_t run = 0;    // the first that differs
  std::size_t until = 0;  // where a drift ends, or the last bad run of a recurring fault
  Operation op = Operation::bandwidth;
  history_subject::Any subject;
  Bytes min_bytes = 0;
  Bytes max_bytes = 0;
  std::vector<std::string> hosts;
  std::string rail;
  std::optional<double> time_ratio;
  std::optional<double> time_ratio_now;  // if it lasts, and later changes have added or taken some
  std::optional<std::size_t> recovered;
  bool is_current = false;  // it is worse, and lasts into the latest runs
  bool is_lost = false;     // it lasted, but the latest run or two do not measure it
  bool is_gradual = false;  // it is a drift, or a step that a slope fits better
  std::vector<SetUpDifference> differences;  // from the run before
  // Of a recurring fault: each spell up to the next good run, and the runs from its first on.
  std::vector<Spell> spells;
  std::size_t bad_runs = 0;
  std::size_t judged_runs = 0;
  std::vector<Event> effects;  // what else it showed in

  [[nodiscard]] bool is_worse() const {
    return time_ratio ? *time_ratio > 1 : kind != EventKind::recovery;
  }
};

enum class HostState : std::uint8_t { at_fault, recurring, sinking, slower, recovered, fine };

struct HostHistory {
  // What a run showed of it: its times over those of its peers, or 0 if they are not known.
  struct Visit {
    std::size_t run = 0;
    float time_ratio = 0;
    float latency_ratio = 0;
    bool is_blamed = false;
  };

  std::string host;
  HostState state = HostState::fine;
  std::vector<Visit> visits;
  std::size_t runs_blamed = 0;
  std::size_t episodes = 0;               // of runs in a row that blamed it
  KeptFault last_fault;                   // for which it was blamed
  std::optional<double> sinking_ratio;    // of its time, so far
  bool has_sunk_gradually = false;        // and not in one step
  std::optional<double> recurring_ratio;  // in its bad runs, if its figures come and go
  bool is_absent_with_fault = false;      // the latest run lacks it, and none showed a repair
};

// One figure over the runs, to be drawn.
struct TrendLine {
  history_subject::Any subject;
  bool is_rate = false;  // GB/s, or else microseconds
  bool has_changed = false;
  std::vector<std::pair<std::size_t, double>> points;
};

// What decided the verdict.
enum class HistoryBasis : std::uint8_t {
  worse,
  recurring_fault,
  latest_run_bad,
  could_be_noise,
  too_few_runs,
  not_all_followed,
  faulty_host_absent,
  no_worse
};

struct History {
  Trend verdict = Trend::inconclusive;
  HistoryBasis basis = HistoryBasis::too_few_runs;
  // The worst of the latest run, if the verdict would else hide that it fails.
  KeptFault latest_fault;
  double threshold = 0;
  std::vector<RunStamp> runs;
  std::vector<RunStamp> before_since;  // the runs that were left out for that, in order
  std::vector<Event> changes;          // lasting ones, by run
  std::vector<Event> outliers;         // single bad runs
  std::vector<Event> undecided;        // the latest runs look worse, but noise could explain it
  std::vector<HostHistory> hosts;      // all, the worst first
  std::vector<TrendLine> trends;
  std::vector<HistoryCoverage> coverage;
};

struct HistoryOptions {
  double threshold = 0.05;  // the smallest change that matters
  std::optional<std::size_t> last;
  std::optional<double> since_s;
};

// The runs may come in any order. `unread` is the files that gave none.
History history_of(std::vector<RunDigest> runs, std::vector<Coverage> unread,
                   const HistoryOptions& options);

}  // namespace commgauge
