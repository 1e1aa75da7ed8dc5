#include "cli/output/terminal.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <string>

#include "cli/output/launcher_output.hpp"
#include "report/colour.hpp"

namespace commgauge::cli {
namespace {

// The digits of the descriptors that reach a terminal.
constexpr const char* terminals_variable = "COMMGAUGE_TERMINAL";

std::string_view setting(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

bool reaches_a_terminal(int descriptor) {
  if (setting("TERM") == "dumb") return false;
  if (std::getenv(terminals_variable) != nullptr)
    return setting(terminals_variable).find(std::to_string(descriptor)) != std::string_view::npos;
  // Open MPI gives a rank a pseudo-terminal for its output, even where that goes on to a file.
  const bool is_open_mpi_rank = std::getenv("OMPI_COMM_WORLD_RANK") != nullptr;
  if (!is_open_mpi_rank && isatty(descriptor) != 0) return true;
  const bool is_mpich_rank = std::getenv("MPI_LOCALNRANKS") != nullptr;
  return (is_open_mpi_rank || is_mpich_rank) && terminal_behind_launcher(descriptor).has_value();
}

TerminalSize::TerminalSize(int descriptor) : descriptor_(descriptor) {
  if (reaches_a_terminal(descriptor)) behind_launcher_ = terminal_behind_launcher(descriptor);
}

std::size_t TerminalSize::columns() const {
  const int theirs = behind_launcher_ ? open(behind_launcher_->c_str(),
                                             O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)
                                      : -1;
  winsize size{};
  ioctl(theirs >= 0 ? theirs : descriptor_, TIOCGWINSZ, &size);
  if (theirs >= 0) close(theirs);
  return size.ws_col > 0 ? size.ws_col : 80;
}

void tell_ranks_of_terminals() {
  std::string digits;
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    if (reaches_a_terminal(descriptor)) digits += std::to_string(descriptor);
  }
  setenv(terminals_variable, digits.c_str(), 1);
}

void colour_terminals() {
  if (!setting("NO_COLOR").empty()) return;
  if (reaches_a_terminal(STDOUT_FILENO)) enable_colour(std::cout);
  if (reaches_a_terminal(STDERR_FILENO)) enable_colour(std::cerr);
}

}  // namespace commgauge::cli
