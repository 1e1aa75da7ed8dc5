#pragma once

#include "commgauge/training.hpp"

namespace commgauge {

template <class Warning>
std::vector<std::string> describe_warnings(const std::vector<Warning>& warnings) {
  std::vector<std::string> sentences;
  for (const Warning& warning : warnings) sentences.push_back(describe(warning));
  return sentences;
}

}  // namespace commgauge
