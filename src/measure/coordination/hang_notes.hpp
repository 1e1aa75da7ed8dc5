// How stuck ranks find out who is missing: each leaves a note, and the ranks with no note are the
// silent ones.
#pragma once

#include <cstdint>

#include <optional>
#include <string>
#include <vector>

#include "commgauge/results.hpp"

namespace commgauge {

struct Activity {
  enum class Mode : std::uint8_t {
    working,  // in an operation
    meeting,  // ready for the next one, once the others are
    idle,     // has nothing to do while others work
  };

  std::string what;
  int peer = -1;
  Mode mode = Mode::working;
};

struct Note {
  int rank = 0;
  std::string host;
  Activity activity;
  bool asleep = false;  // it neither used CPU time nor waited for a message
};

// What a rank knows of the job. Before it has joined, that is at most its size.
struct KnownRanks {
  std::optional<int> size;
  std::vector<std::string> hosts;  // by rank
  std::vector<bool> is_heard;      // by rank: whether its note would reach this rank
  bool may_be_cut_off = false;     // this rank, from the notes of the others

  [[nodiscard]] const std::string& host(int rank) const {
    return hosts.at(static_cast<std::size_t>(rank));
  }
};

// Why a run stopped early.
struct Ending {
  RunState state = RunState::failed;
  std::string detail;
  std::vector<std::string> silent_hosts;
  std::vector<int> stuck_ranks;  // silent, or inside an operation; sorted

  bool is_unsaid = false;  // rank 0 is not there to say it

  [[nodiscard]] bool lost_a_rank() const {
    return state == RunState::failed && !silent_hosts.empty();
  }
};

std::string text_of(const Note& note);
std::optional<Note> note_from(const std::string& text);

// "ranks 0-3,7".
std::string describe_ranks(const std::vector<int>& ranks);
// "waiting for rank 3 on b in latency (8 B)".
std::string describe_wait(const Activity& activity, const KnownRanks& known);
// "rank 1 on a is waiting for rank 3 on b in latency (8 B)".
std::string describe(const Note& note, const KnownRanks& known);

std::string timed_out_after(double timeout_s);
Ending explain_hang(const std::vector<Note>& notes, const KnownRanks& known, double timeout_s);
// What to do about the hang that explain_hang() found.
std::string advice_on_hang(const Ending& ending);

}  // namespace commgauge
