// Reads results or logs, names the faults, and predicts one all-reduce.
#include <commgauge/diagnosis.hpp>
#include <commgauge/formats.hpp>
#include <commgauge/prediction.hpp>
#include <iostream>

int main(int argc, char** argv) try {
  const commgauge::Results results = commgauge::read_inputs({argv + 1, argv + argc});
  for (const commgauge::Finding& finding : commgauge::diagnose(results).findings) {
    std::cout << finding.summary << '\n';
  }
  const commgauge::Estimate time = commgauge::CostModel(results).price(
      commgauge::Operation::allreduce, {.nodes = 32, .ranks = 32}, commgauge::mebibyte);
  std::cout << "1 MiB on 32 nodes: " << time.low_us << " to " << time.high_us << " us\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
