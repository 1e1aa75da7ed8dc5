#include "report/answer.hpp"

#include <fmt/format.h>

#include <ostream>
#include <sstream>

#include "commgauge/units.hpp"
#include "report/columns.hpp"

namespace commgauge {

void print_answer(std::ostream& out, const std::string& text, Tone tone) {
  // Wrapping removes escape codes, so the colour comes after it.
  std::stringstream lines;
  print_wrapped(lines, "", text);
  for (std::string line; std::getline(lines, line);) out << coloured(out, tone, line) << '\n';
}

void print_caveats(std::ostream& out, const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings)
    print_wrapped(out, "Warning: ", warning, Tone::doubtful);
}

std::string likely_range(double low_us, double high_us) {
  return fmt::format("{} - {}", format_time(low_us), format_time(high_us));
}

std::string time_with_range(double us, double low_us, double high_us) {
  if (high_us <= low_us) return "about " + format_time(us);
  return fmt::format("about {} (80% likely between {} and {})", format_time(us),
                     format_time(low_us), format_time(high_us));
}

}  // namespace commgauge
