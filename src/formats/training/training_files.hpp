// What `plan` reads and writes. Errors are InputError, and name the file.
#pragma once

#include <iosfwd>

#include "training/job.hpp"

namespace commgauge {

// A Hugging Face config.json. `warnings` gets what it has and we leave out.
ModelShape read_model_config(std::istream& in, const std::string& name,
                             std::vector<std::string>& warnings);

std::vector<std::string> preset_names();
std::optional<ModelShape> preset_called(std::string_view name);

// A JSON object with the members of GpuType. Those that it lacks come from its "base".
GpuType read_gpu(std::istream& in, const std::string& name);

struct RunTable {
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> cells;  // of each run, as the file has them
  std::vector<TrainingRun> runs;
};

// `own` is a GPU of the user's that rows may name.
RunTable read_runs(std::istream& in, const std::string& name, const std::optional<GpuType>& own);

// How write_workload() starts.
inline constexpr std::string_view written_workload_mark = "HYBRID_TRANSFORMER_FWD_IN_BCKWD";
// In the format of SimAI and AICB.
void write_workload(std::ostream& out, const Workload& workload);

}  // namespace commgauge
