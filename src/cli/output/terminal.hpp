// Whether a person is watching the output.
#pragma once

namespace commgauge::cli {

// Whether standard output or standard error ends on a terminal, even through the pipes of a local
// launch.
bool reaches_a_terminal(int descriptor);

// Before starting a launcher: passes those answers on to its ranks.
void tell_ranks_of_terminals();

// Turns colour on for each of the two that reaches a terminal, unless NO_COLOR is set.
void colour_terminals();

}  // namespace commgauge::cli
