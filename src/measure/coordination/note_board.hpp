// Where ranks leave word for each other when they cannot agree through Control. Nothing here throws
// or waits for long, and any thread may call it: a rank that cannot leave a note still prints its
// line.
#pragma once

#include <optional>
#include <vector>

#include "measure/coordination/control.hpp"
#include "measure/coordination/hang_notes.hpp"

namespace commgauge {

class NoteBoard {
 public:
  virtual ~NoteBoard() = default;

  // Collective. By rank: whether its note would reach this rank.
  virtual std::vector<bool> find_audible(const Control& control) = 0;

  virtual void write(const Note& note) = 0;
  virtual void withdraw(int rank) = 0;
  virtual std::vector<Note> read() = 0;  // sorted by rank
  // Of what an earlier job or stage has left.
  virtual void clear() {}
  // Adds what the library knows of why this rank waits.
  virtual void complete(Note& /*note*/) const {}

  // Of all that the launcher started, by rank, if it knows them without Control.
  [[nodiscard]] virtual std::vector<std::string> hosts() const { return {}; }
  // Then a rank that is cut off hears no notes, and must not take the others for silent.
  [[nodiscard]] virtual bool needs_network() const { return false; }

  // Whether some rank has given up, so that a hang is to be reported.
  virtual bool is_reported() = 0;
  // For a rank that gives up. Where one rank alone can explain the hang, the others get its word.
  virtual std::optional<Ending> hand_over_report(const Ending& /*own*/) { return std::nullopt; }
  // True for one rank, which then speaks for all.
  virtual bool claim_report() = 0;

  // Why this rank ends the job.
  virtual void announce(int rank, const Ending& ending) = 0;
  // Why another has. Where the launcher's signal brings the news, it is there only after that.
  virtual std::optional<Ending> announced(bool is_signalled) = 0;

  // Rank 0's, for the others: srun gives the highest code of any rank.
  virtual void write_exit_code(int code) = 0;
  // Rank 0 may need `linger_s` to save the results.
  virtual std::optional<int> await_exit_code(double linger_s) = 0;
};

}  // namespace commgauge
