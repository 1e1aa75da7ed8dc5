// Removes what terminals, launchers and log collectors add to a program's lines.
#pragma once

#include <string>
#include <string_view>

namespace commgauge {

// Without colour codes and zero bytes. The result may point into `scratch`.
std::string_view without_colours(std::string_view line, std::string& scratch);

struct BareLine {
  std::string_view text;
  std::string_view writer;  // the rank or host by which a launcher labelled it
};

// Without indentation, labels of ranks and hosts, times, and Markdown's quotation marks.
BareLine without_prefixes(std::string_view line);

}  // namespace commgauge
