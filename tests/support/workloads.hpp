// Small workloads, written in SimAI's format.
#pragma once

#include <fmt/format.h>

#include <sstream>

#include "commgauge/formats.hpp"

namespace commgauge::testing {

// `layers` is repeated `times` times, after the rows of `once`.
inline std::string workload_text(const std::string& header, const std::vector<std::string>& layers,
                                 std::size_t times = 1, const std::vector<std::string>& once = {}) {
  std::string text =
      fmt::format("HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: {}\n{}\n", header,
                  layers.size() * times + once.size());
  for (const std::string& row : once) text += row + " 100\n";
  for (std::size_t i = 0; i < layers.size() * times; ++i)
    text += layers[i % layers.size()] + " 100\n";
  return text;
}

inline Workload workload_of(const std::string& text) {
  std::istringstream in(text);
  return read_workload(in, "w.txt");
}

inline BusTable bus_table_from(const std::string& text) {
  std::istringstream in(text);
  return read_bus_table(in, "busbw.yaml");
}

// TP 2 and PP 2, with collectives of every pass, and 4 micro-batches of 2 layers.
inline std::string mixed_workload(Bytes bytes, int compute_ns, int tp = 2, int pp = 2) {
  return workload_text(
      fmt::format("{} ep: 1 pp: {} vpp: 2 ga: 4 pp_comm: {}", tp, pp, bytes),
      {fmt::format("attention -1 {1} ALLREDUCE {0} {1} ALLREDUCE {0} {1} NONE 0", bytes,
                   compute_ns),
       fmt::format("mlp -1 {1} ALLGATHER {0} {1} REDUCESCATTER {0} {1} NONE 0", bytes, compute_ns)},
      4, {fmt::format("grad_param_comm -1 0 NONE 0 0 NONE 0 0 ALLREDUCE {}", 4 * bytes)});
}

}  // namespace commgauge::testing
