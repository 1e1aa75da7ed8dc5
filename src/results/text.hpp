// Small pieces of wording that several outputs share.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace commgauge {

// Control characters, marks of direction and invalid UTF-8 become '?', so that text from a file
// cannot drive a terminal.
std::string printable(std::string_view text);

// Quoted where needed, and never a formula.
std::string csv_cell(std::string_view raw);

std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);

void add_once(std::vector<std::string>& sentences, const std::string& sentence);

// Without spaces, tabs and carriage returns at either end.
std::string_view trimmed(std::string_view text);

std::string_view first_line(std::string_view text);

// "1 host", "3 hosts".
std::string count_of(std::size_t count, std::string_view noun);

// "a, b, c and 5 more".
std::string list_some(const std::vector<std::string>& items, std::size_t most = 8);

// "0-3,7". The numbers must be sorted.
std::string format_ranges(const std::vector<int>& numbers);

// Orders "node2" before "node10".
bool natural_less(std::string_view left, std::string_view right);

}  // namespace commgauge
