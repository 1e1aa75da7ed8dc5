// Standard output carries results alone; everything else goes to standard error.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "commgauge/results.hpp"
#include "report/coverage.hpp"

namespace commgauge::cli {

enum class Format : std::uint8_t {
  table,
  csv,
  json,
  nccl_tests,
  osu,
  busbw,
  prometheus,
  scontrol,
  kubectl
};
constexpr auto names_of(Format /*tag*/) {
  return std::array{"table", "csv",        "json",     "nccl-tests", "osu",
                    "busbw", "prometheus", "scontrol", "kubectl"};
}

// What a command that gives a diagnosis has besides.
inline constexpr std::array diagnosis_formats{Format::prometheus, Format::scontrol,
                                              Format::kubectl};

struct OutputOptions {
  Format format = Format::table;
  RateUnit unit = RateUnit::gigabytes;
  bool is_unit_chosen = false;  // by --unit or --expect
  bool is_verbose = false;

  [[nodiscard]] Detail detail() const { return is_verbose ? Detail::full : Detail::brief; }
  // The unit that was chosen, or else one in which these rates are easy to read.
  [[nodiscard]] RateUnit unit_for(double typical_GBps) const;
  [[nodiscard]] RateUnit unit_for(const Results& results) const;
};

void print_results(const Results& results, const OutputOptions& options);

// Throws if standard output did not take everything.
void flush_output();

// A message on standard error, under the program's name.
void say(std::string_view text);
void warn(const std::vector<std::string>& warnings);

}  // namespace commgauge::cli
