// What the printers of predictions and of load tests share.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "report/colour.hpp"

namespace commgauge {

// The sentence that the reader came for, wrapped and highlighted.
void print_answer(std::ostream& out, const std::string& text, Tone tone = Tone::strong);

void print_caveats(std::ostream& out, const std::vector<std::string>& warnings);

// The times that hold the truth four times in five, as a cell under `likely_range_heading`.
std::string likely_range(double low_us, double high_us);
inline constexpr const char* likely_range_heading = "likely range (80%)";

// "about 5 ms (80% likely between 4 ms and 7 ms)".
std::string time_with_range(double us, double low_us, double high_us);

}  // namespace commgauge
