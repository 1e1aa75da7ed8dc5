#pragma once

#include "commgauge/training.hpp"

namespace commgauge {

// "a, b and c".
std::string list_in_prose(std::vector<std::string> items);

// One warning for all the operations whose messages are far larger than were measured.
std::string describe_oversized(const std::vector<Operation>& ops);
// One warning for either or both of the rates that a plan assumes.
std::string describe_usual_links(std::optional<cost_warning::IntraRateAssumed> inside,
                                 std::optional<cost_warning::InterRateAssumed> between);

// Those that would repeat each other become one.
std::vector<std::string> describe_warnings(const std::vector<StepWarning>& warnings);

template <class Warning>
std::vector<std::string> describe_warnings(const std::vector<Warning>& warnings) {
  std::vector<std::string> sentences;
  for (const Warning& warning : warnings) sentences.push_back(describe(warning));
  return sentences;
}

}  // namespace commgauge
