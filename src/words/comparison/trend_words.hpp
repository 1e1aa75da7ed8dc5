// What a comparison and a history say first.
#pragma once

#include <string>

namespace commgauge {

// Each is whole sentences, or empty.
struct TrendWords {
  std::string conclusion;  // it follows the verdict's word
  std::string scope;       // what was looked at
  std::string next_step;

  [[nodiscard]] std::string in_one_paragraph() const {
    std::string text = conclusion;
    for (const std::string* more : {&scope, &next_step}) {
      if (!more->empty()) text += ' ' + *more;
    }
    return text;
  }
};

}  // namespace commgauge
