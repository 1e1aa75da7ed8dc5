// usage: prediction_accuracy FILE...   Each holds one cluster's times at three or more node counts.
#include <fmt/format.h>

#include <filesystem>

#include "commgauge/formats.hpp"
#include "support/held_out.hpp"

int main(int argc, char** argv) try {
  using commgauge::testing::HeldOut;
  const auto print = [](std::string_view name, std::string_view op, const HeldOut& score) {
    fmt::print("{:<24} {:<10} {:6.1f}% {:6.1f}% {:6.0f}% {:9.2f}\n", name, op,
               100 * score.median_error, 100 * score.p90_error, 100 * score.coverage, score.width);
  };
  fmt::print("{:<35} {:>7} {:>7} {:>7} {:>9}\n", "series", "median", "90th", "inside", "high/low");
  std::vector<HeldOut> all;
  for (const std::string& file : std::vector<std::string>(argv + 1, argv + argc)) {
    for (const HeldOut& score :
         commgauge::testing::score_held_out(commgauge::read_inputs({file}))) {
      print(std::filesystem::path(file).stem().string(), name_of(score.op), score);
      all.push_back(score);
    }
  }
  print("the median series", "",
        {{},
         median_of(all, &HeldOut::median_error),
         median_of(all, &HeldOut::p90_error),
         median_of(all, &HeldOut::coverage),
         median_of(all, &HeldOut::width)});
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
