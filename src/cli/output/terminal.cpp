#include "cli/output/terminal.hpp"

#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <string>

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
  return !is_open_mpi_rank && isatty(descriptor) != 0;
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
