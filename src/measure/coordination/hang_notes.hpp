// How stuck ranks find out who is missing without the network: each leaves a note in a shared
// folder, and the ranks with no note are the silent ones.
#pragma once

#include <cstdint>
#include <filesystem>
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
  bool asleep = false;  // it used no CPU time, whereas a rank that waits for a message polls
};

// What a rank knows of the job. Before it has joined, that is at most its size.
struct KnownRanks {
  std::optional<int> size;
  std::vector<std::string> hosts;   // by rank
  std::vector<bool> shares_folder;  // by rank: whether its note would reach this rank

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
};

// File errors are ignored: a rank that cannot leave a note still prints its line.
class NoteFolder {
 public:
  explicit NoteFolder(std::filesystem::path path) : path_(std::move(path)) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  void write(const Note& note) const;
  void withdraw(int rank) const;
  [[nodiscard]] std::vector<Note> read() const;  // sorted by rank

  void write_failure(const std::string& text) const;
  [[nodiscard]] std::string take_failure() const;  // empty if there is none

  // Rank 0's, for the others: srun gives the highest code of any rank. It makes no folder.
  void write_exit_code(int code) const;
  [[nodiscard]] std::optional<int> exit_code() const;

  // True for the first rank to ask, which then speaks for all.
  [[nodiscard]] bool claim_report() const;
  [[nodiscard]] bool is_reported() const;
  void remove() const;

 private:
  std::filesystem::path path_;
};

// "rank 1 on a waits for rank 3 on b in latency 8".
std::string describe(const Note& note, const KnownRanks& known);

Ending explain_hang(const std::vector<Note>& notes, const KnownRanks& known, double timeout_s);

}  // namespace commgauge
