// Precision and recall of the diagnosis on each kind of multi-rail fabric.
// usage: fabric_accuracy [FABRICS [FIRST_SEED [KIND]]]; mistakes are listed on standard error.
#include "support/fabrics.hpp"

int main(int argc, char** argv) {
  using commgauge::testing::FabricKind;
  const auto fabrics = static_cast<unsigned>(argc > 1 ? std::stoul(argv[1]) : 1000);
  const auto first_seed = static_cast<unsigned>(argc > 2 ? std::stoul(argv[2]) : 100'000);
  const auto names = names_of(FabricKind{});
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (argc > 3 && std::string_view(argv[3]) != names.at(i)) continue;
    const auto score = score_fabrics(static_cast<FabricKind>(i), first_seed, fabrics);
    fmt::print(stderr, "{}", score.mistakes);
    if (score.right + score.missed == 0) {
      fmt::print("{:20}{} of {} blamed, {} unknown\n", names.at(i), score.healthy_blamed, fabrics,
                 score.healthy_not_passed - score.healthy_blamed);
    } else {
      fmt::print("{:20}precision {:.4f}, recall {:.4f}\n", names.at(i), score.precision(),
                 score.recall());
    }
  }
}
