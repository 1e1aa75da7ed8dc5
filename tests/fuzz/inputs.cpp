// For libFuzzer: any input is either refused or read, and what is read can be saved and analysed.
#include <cstdlib>
#include <sstream>

#include "commgauge/comparison.hpp"
#include "commgauge/diagnosis.hpp"
#include "commgauge/error.hpp"
#include "commgauge/formats.hpp"
#include "commgauge/training.hpp"
#include "formats/training/training_files.hpp"
#include "report/html/report.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace commgauge;
  for (const bool is_workload : {true, false}) try {
      std::istringstream text(std::string(data, size));
      if (!is_workload) read_bus_table(text, "input");
      if (!is_workload) continue;
      const Workload workload = read_workload(text, "input");
      predict_step(workload, lay_out(workload, {}), pricer_of(CostModel({}, {.rates = {100, 10}})));
    } catch (const InputError&) {
      continue;
    }
  for (const int reader : {0, 1, 2}) try {
      std::istringstream text(std::string(data, size));
      std::vector<std::string> warnings;
      if (reader == 0) read_model_config(text, "input", warnings);
      if (reader == 1) read_gpu(text, "input");
      if (reader == 2) read_runs(text, "input", {});
    } catch (const InputError&) {
      continue;
    }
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
  html::results_page({{"input", results, diagnose(results, {})}}, RateUnit::gigabytes);
  return 0;
}
