// A training step, as SimAI and AICB describe it: what one rank does, row by row.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "commgauge/operation.hpp"
#include "commgauge/units.hpp"

namespace commgauge {

// `dp_ep` is the data-parallel group of one expert.
enum class Parallelism : std::uint8_t { tp, dp, ep, dp_ep, pp };
constexpr auto names_of(Parallelism /*tag*/) { return std::array{"tp", "dp", "ep", "dp_ep", "pp"}; }

inline constexpr std::array parallelisms{Parallelism::tp, Parallelism::dp, Parallelism::ep,
                                         Parallelism::dp_ep, Parallelism::pp};

template <class T>
struct ByGroup {
  std::array<T, parallelisms.size()> values{};

  T& operator[](Parallelism group) { return values.at(static_cast<std::size_t>(group)); }
  const T& operator[](Parallelism group) const {
    return values.at(static_cast<std::size_t>(group));
  }
};

enum class Pass : std::uint8_t { forward, input_gradient, weight_gradient };
constexpr auto names_of(Pass /*tag*/) { return std::array{"fwd", "ig", "wg"}; }

// Some compute, and then perhaps a collective.
struct Phase {
  Pass pass = Pass::forward;
  double compute_ns = 0;
  std::optional<Operation> op;
  Parallelism group = Parallelism::tp;
  Bytes bytes = 0;
};

struct WorkloadRow {
  std::string name;
  std::size_t line = 0;
  std::array<Phase, 3> phases;
};

// What a header says, or what the user says in its place.
struct JobSizes {
  std::optional<int> gpus;
  std::optional<int> tp;
  std::optional<int> ep;
  std::optional<int> pp;
  std::optional<int> vpp;
  std::optional<int> ga;
  std::optional<Bytes> pp_bytes;
};

struct Workload {
  std::string name;
  JobSizes sizes;
  bool recomputes = false;  // its policy is HYBRID_TRANSFORMER_FWD_IN_BCKWD
  std::vector<std::size_t> checkpoints;
  std::vector<std::size_t> checkpoint_initiators;
  std::vector<WorkloadRow> rows;  // with every micro-batch written out
};

enum class PipelineSchedule : std::uint8_t { one_f_one_b, interleaved };
constexpr auto names_of(PipelineSchedule /*tag*/) { return std::array{"1f1b", "interleaved"}; }

// Ranks fill a server before the next, and count through TP, then EP, DP and PP, as in Megatron.
struct JobLayout {
  int gpus = 1;
  int gpus_per_server = 1;
  int tp = 1;
  int ep = 1;
  int pp = 1;
  int chunks = 1;  // of the model on each rank; above 1 only if the schedule is interleaved
  int micro_batches = 1;
  Bytes pp_bytes = 0;
  int cp = 1;  // of the dp() that share gradients, so many share each sequence

  [[nodiscard]] int dp() const { return gpus / (tp * pp); }
  [[nodiscard]] ByGroup<int> sizes() const { return {{tp, dp(), ep, dp() / ep, pp}}; }
  [[nodiscard]] ByGroup<int> strides() const { return {{1, tp, tp, tp * ep, gpus / pp}}; }
};

// When a phase runs.
enum class Slot : std::uint8_t {
  forward,   // in the pipeline
  backward,  // in the pipeline
  outside,   // once the pipeline has drained
};

struct Work {
  Phase phase;
  std::size_t row = 0;
  Slot slot = Slot::forward;
  bool first_stage_only = false;
};

inline constexpr std::array bus_table_collectives{Operation::allreduce, Operation::allgather,
                                                  Operation::reduce_scatter, Operation::alltoall};

constexpr std::string_view bus_table_key(Operation op) {
  return op == Operation::sendrecv         ? "busbw"
         : op == Operation::reduce_scatter ? "reducescatter"
                                           : name_of(op);
}

// SimAI's busbw.yaml. Its PP figure is under `sendrecv`.
struct BusTable {
  std::string name;
  bool is_binary = false;  // its title says that it holds GiB/s
  std::map<std::pair<Parallelism, Operation>, double> rates;
};

}  // namespace commgauge
