// The parts that a comparison and a history print alike.
#pragma once

#include <iosfwd>

#include "commgauge/coverage.hpp"
#include "commgauge/trend.hpp"
#include "report/columns.hpp"
#include "words/comparison/trend_words.hpp"

namespace commgauge {

// Prints a few lines of each list, or with --verbose many, and remembers whether it left any out.
class TrendPrinter {
 public:
  TrendPrinter(std::ostream& out, Trend verdict, bool is_verbose)
      : out_(out), verdict_(verdict), is_verbose_(is_verbose) {}

  // With `has_caveat`, a good verdict does not get the colour of an all-clear.
  void print_verdict(const TrendWords& words, bool has_caveat);
  // What was not covered. What was only covered in part cannot weaken `slower`, and is left out
  // of that.
  void print_gaps(const std::vector<Coverage>& coverage);
  // The first row is the heading.
  void print_table(std::vector<Row> rows, std::string_view alignment, std::size_t few);
  // How many of a list's items are to be printed. print_rest() follows them.
  std::size_t share_of(std::size_t items, std::size_t few);
  void print_rest(std::size_t items, std::size_t shown);
  void hold_back() { has_held_back_ = true; }
  // The next step, and where the details are.
  void finish(const TrendWords& words, bool after_blank_line);

 private:
  std::ostream& out_;
  Trend verdict_;
  bool is_verbose_;
  bool has_held_back_ = false;
};

}  // namespace commgauge
