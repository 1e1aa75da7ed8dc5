// The traffic of the hosts that do not measure. It goes on until those that do say stop.
#pragma once

#include "measure/engine/verification.hpp"
#include "measure/runs/congestion/congestion.hpp"
#include "measure/runs/connected_groups.hpp"

namespace commgauge {

Task load_task(const CongestionPlan& plan, Operation op, std::size_t hosts);

class Load {
 public:
  Load(RankContext& context, const CongestionPlan& plan);
  void dismiss();

  [[nodiscard]] Bytes message_bytes() const { return message_bytes_; }

  // These three are not collective, and the first two do nothing on a rank that makes no load.
  void fill();
  // It listens for the stop about every `burst_s`.
  void run(double burst_s);
  // By one rank, once for each run().
  void stop();

  // After each run(). Rank 0 keeps what the load reached.
  void tally();
  // What rank 0 has kept since the last forget().
  [[nodiscard]] std::vector<Record> records(Operation beside) const;
  void forget();

 private:
  struct Turn {
    Task task;
    std::unique_ptr<Engine> engine;
    std::size_t steps = 1;  // of its next burst
  };
  // What a group reached with one operation.
  struct Reached {
    double steps_per_s = 0;
    std::optional<Corruption> corruption;
  };
  // The groups of one operation and size.
  struct Kind {
    Record record;
    std::vector<std::pair<int, std::size_t>> sources;  // first ranks, and which of their turns
    std::vector<double> times_us;
    std::optional<Corruption> corruption;
  };
  static constexpr std::size_t most_turns = 3;

  [[nodiscard]] TrialContext context_of(const Turn& turn) const;

  RankContext& context_;
  Bytes message_bytes_;
  bool verifies_;
  ConnectedGroups connected_;
  std::unique_ptr<Messenger> messenger_;
  std::vector<Turn> turns_;
  std::array<Reached, most_turns> reached_;
  std::vector<Kind> kinds_;
};

}  // namespace commgauge
