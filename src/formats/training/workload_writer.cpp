#include <fmt/format.h>

#include <ostream>

#include "formats/training/training_files.hpp"
#include "results/text.hpp"

namespace commgauge {

void write_workload(std::ostream& out, const Workload& workload) {
  const JobSizes& sizes = workload.sizes;
  out << fmt::format(
      "{} model_parallel_NPU_group: {} ep: {} pp: {} vpp: {} ga: {} all_gpus: {} "
      "checkpoints: 0 checkpoint_initiates: 0 pp_comm: {}\n{}\n",
      written_workload_mark, sizes.tp.value_or(1), sizes.ep.value_or(1), sizes.pp.value_or(1),
      sizes.vpp.value_or(1), sizes.ga.value_or(1), sizes.gpus.value_or(1),
      sizes.pp_bytes.value_or(0), workload.rows.size());
  for (const WorkloadRow& row : workload.rows) {
    out << row.name << "\t-1";
    for (const Phase& phase : row.phases) {
      std::string name = phase.op ? upper_case(bus_table_key(*phase.op)) : "NONE";
      if (phase.op && (phase.group == Parallelism::ep || phase.group == Parallelism::dp_ep))
        name += '_' + upper_case(name_of(phase.group));
      out << fmt::format("\t{:.0f}\t{}\t{}", phase.compute_ns, name, phase.bytes);
    }
    out << "\t0\n";
  }
}

}  // namespace commgauge
