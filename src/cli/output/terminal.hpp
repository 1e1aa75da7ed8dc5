// Whether a person is watching the output.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace commgauge::cli {

// Whether standard output or standard error ends on a terminal, even through a launcher on this
// host.
bool reaches_a_terminal(int descriptor);

// Of the terminal that a descriptor reaches.
class TerminalSize {
 public:
  explicit TerminalSize(int descriptor);

  // As it is now, or 80 if the terminal does not say.
  [[nodiscard]] std::size_t columns() const;

 private:
  int descriptor_;
  std::optional<std::filesystem::path> behind_launcher_;
};

// Before starting a launcher: passes those answers on to its ranks.
void tell_ranks_of_terminals();

// Turns colour on for each of the two that reaches a terminal, unless NO_COLOR is set.
void colour_terminals();

}  // namespace commgauge::cli
