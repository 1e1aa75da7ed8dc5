// For libFuzzer: any input is either refused or read, and what is read can be saved and analysed.
#include <cstdlib>
#include <sstream>

#include "commgauge/comparison.hpp"
#include "commgauge/diagnosis.hpp"
#include "commgauge/error.hpp"
#include "commgauge/formats.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace commgauge;
  std::istringstream in(std::string(data, size));
  Results results;
  try {
    results = read_input(in, "input",
                         size % 2 == 0 ? InputOptions() : InputOptions{Operation::allreduce, 4});
  } catch (const InputError&) {
    return 0;
  }
  std::stringstream saved;
  write_result_file(saved, results);
  if (read_result_file(saved, "saved").records.size() != results.records.size()) std::abort();
  write_nccl_tests(saved, results);
  write_osu(saved, results);
  compare(results, results);
  diagnose(results, {});
  return 0;
}
