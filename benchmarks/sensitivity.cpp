// How often a fault of the size that a verdict claims to find is found.
// usage: sensitivity INPUT...
#include "commgauge/formats.hpp"
#include "support/planting.hpp"

int main(int argc, char** argv) {
  commgauge::testing::PlantedFaults all;
  for (const std::string& input : std::vector<std::string>(argv + 1, argv + argc)) {
    const auto [planted, found] = std::pair{all.planted, all.found};
    all.try_on(commgauge::read_inputs({input}));
    fmt::print("{}: {} of {}\n", input, all.found - found, all.planted - planted);
  }
  fmt::print("{} of {} planted faults were found ({:.1f}%)\n", all.found, all.planted,
             100 * all.share());
}
