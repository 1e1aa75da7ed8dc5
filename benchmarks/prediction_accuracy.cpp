// usage: prediction_accuracy FILE...   Each holds one cluster's times at three or more node counts.
// A file with "ccl" in its name is taken as NCCL's.
#include <fmt/format.h>

#include <filesystem>

#include "commgauge/formats.hpp"
#include "support/held_out.hpp"

namespace commgauge::testing {
namespace {

void print(std::string_view name, std::string_view op, const HeldOut& score) {
  fmt::print("{:<32} {:<14} {:6.1f}% {:6.1f}% {:6.0f}% {:9.2f}\n", name, op,
             100 * score.median_error, 100 * score.p90_error, 100 * score.coverage, score.width);
}

template <class Scorer>
void print_table(std::string_view title, const std::vector<std::string>& files, Scorer scores_of) {
  fmt::print("{:<47} {:>7} {:>7} {:>7} {:>9}\n", title, "median", "90th", "inside", "high/low");
  std::vector<HeldOut> all;
  for (const std::string& file : files) {
    const std::string name = std::filesystem::path(file).stem().string();
    Results results = read_inputs({file});
    for (Record& record : results.records) {
      if (name.find("ccl") != std::string::npos) record.backend = BackendKind::nccl;
    }
    for (const HeldOut& score : scores_of(results)) {
      print(name, name_of(score.op), score);
      all.push_back(score);
    }
  }
  if (all.empty()) return;
  print(fmt::format("the median of {} series", all.size()), "",
        {{},
         median_of(all, &HeldOut::median_error),
         median_of(all, &HeldOut::p90_error),
         median_of(all, &HeldOut::coverage),
         median_of(all, &HeldOut::width)});
}

}  // namespace
}  // namespace commgauge::testing

int main(int argc, char** argv) try {
  using namespace commgauge::testing;
  const std::vector<std::string> files(argv + 1, argv + argc);
  print_table("from smaller runs", files,
              [](const auto& results) { return score_held_out(results); });
  print_table("from other operations", files, score_derived);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
