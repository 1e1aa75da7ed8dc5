// Precision and recall of the diagnosis on synthetic clusters.
// usage: diagnosis_accuracy [CLUSTERS [FIRST_SEED]]; mistakes are listed on standard error.
#include "support/synthetic.hpp"

int main(int argc, char** argv) {
  const auto clusters = static_cast<unsigned>(argc > 1 ? std::stoul(argv[1]) : 2000);
  const auto first_seed = static_cast<unsigned>(argc > 2 ? std::stoul(argv[2]) : 100'000);
  const auto score = commgauge::testing::score_diagnosis(first_seed, clusters);
  fmt::print(stderr, "{}", score.mistakes);
  fmt::print("{} faults in {} clusters: precision {:.4f}, recall {:.4f}\n",
             score.right + score.missed, clusters, score.precision(), score.recall());
  fmt::print("{} of {} healthy clusters did not pass\n", score.healthy_not_passed, clusters);
}
