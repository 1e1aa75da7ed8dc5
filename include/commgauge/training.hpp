// The time of a training step. docs/how-it-works/predictions.md gives the method. Errors are
// InputError.
#pragma once

#include <functional>

#include "commgauge/diagnosis.hpp"
#include "commgauge/prediction.hpp"
#include "commgauge/workload.hpp"

namespace commgauge {

struct LayoutOptions {
  JobSizes sizes;  // these override the workload's header
  int gpus_per_server = 8;
  PipelineSchedule schedule = PipelineSchedule::one_f_one_b;
  bool allows_unsized_pipeline = false;
};

JobLayout lay_out(const Workload& workload, const LayoutOptions& options);

namespace step_warning {

// Than the workload's header has.
struct OtherGpuCount {
  int written = 0;
  int given = 0;
  bool operator==(const OtherGpuCount&) const = default;
};

struct OtherGroupSize {
  Parallelism group = Parallelism::tp;
  int written = 0;
  int given = 0;
  bool operator==(const OtherGroupSize&) const = default;
};

struct OtherMicroBatches {
  int written = 0;
  int given = 0;
  bool operator==(const OtherMicroBatches&) const = default;
};

struct GroupOfOneRank {
  Parallelism group = Parallelism::tp;
  std::size_t collectives = 0;
  bool operator==(const GroupOfOneRank&) const = default;
};

struct EmptyPipelineMessages {
  bool operator==(const EmptyPipelineMessages&) const = default;
};

struct TooFewMicroBatchesToInterleave {
  bool operator==(const TooFewMicroBatchesToInterleave&) const = default;
};

struct SimaiSkipsCollective {
  Parallelism group = Parallelism::tp;
  Operation op = Operation::allreduce;
  bool operator==(const SimaiSkipsCollective&) const = default;
};

struct SimaiSkipsPipeline {
  bool has_bytes = false;  // if so, overlap hides them all
  bool operator==(const SimaiSkipsPipeline&) const = default;
};

}  // namespace step_warning

using StepWarning =
    std::variant<CostWarning, step_warning::OtherGpuCount, step_warning::OtherGroupSize,
                 step_warning::OtherMicroBatches, step_warning::GroupOfOneRank,
                 step_warning::EmptyPipelineMessages, step_warning::TooFewMicroBatchesToInterleave,
                 step_warning::SimaiSkipsCollective, step_warning::SimaiSkipsPipeline>;

std::string describe(const StepWarning& warning);

// Warnings where the rows were written for another layout.
std::vector<StepWarning> misfits(const Workload& workload, const JobLayout& layout);

// Of the group that spans the most servers.
Shape shape_of(const JobLayout& layout, Parallelism group);

// Every phase in the order that it runs, with the forward passes that checkpoints repeat.
std::vector<Work> work_of(const Workload& workload);

// One kind of collective, with all its calls.
struct OperationCost {
  Parallelism group = Parallelism::tp;
  Operation op = Operation::allreduce;
  Bytes bytes = 0;
  std::size_t calls = 0;
  Estimate each;

  [[nodiscard]] double total_us() const { return static_cast<double>(calls) * each.time_us; }
};

struct RowCost {
  double compute_us = 0;
  std::array<double, 3> communication_us{};  // of each pass, before overlap
  double exposed_us = 0;
};

// A host, or the hosts of one switch, with less bandwidth than the others.
struct NetworkFault {
  std::vector<std::string> hosts;
  double share = 1;                // of the bandwidth that is expected
  std::optional<Finding> finding;  // a what-if has none, and no hosts

  bool is_measured = false;  // the collectives ran with it
  // Of healthy hosts. Without them, bandwidth is taken to be all that holds a collective back.
  LinkRates links;
  BackendKind backend = BackendKind::mpi;
};

struct StepTime {
  JobLayout layout;
  double total_us = 0;  // the sum of the next three
  double compute_us = 0;
  ByGroup<double> exposed_us;
  double bubble_us = 0;

  double low_us = 0;  // with every collective at that end of its range
  double high_us = 0;
  double no_overlap_us = 0;
  double full_overlap_us = 0;
  std::vector<OperationCost> operations;  // the costliest first
  std::vector<RowCost> rows;
  std::vector<StepWarning> warnings;

  std::optional<NetworkFault> fault;  // which total_us includes
  std::optional<double> healthy_us;
  double network_scale = 1;  // which total_us includes
  std::optional<double> unscaled_us;
  std::optional<double> measured_us;  // by a replay

  // Further parts of the total, which only `plan` knows.
  double host_us = 0;  // in which the GPU waits for its next kernel
  double context_us = 0;
  double optimizer_us = 0;

  std::optional<double> most_fault_us;  // its cost if bandwidth were all that counts
};

using Pricer = std::function<Estimate(Parallelism group, Operation op, Shape shape, Bytes bytes,
                                      double network_scale)>;

Pricer pricer_of(CostModel model);
// `latency_us`, for each round of a collective between servers, is optional as the table has none.
Pricer pricer_of(BusTable table, std::optional<double> latency_us = {});

struct StepOptions {
  ByGroup<double> overlap;  // the share of each group's time that may hide behind compute
  double network_scale = 1;
  std::optional<NetworkFault> fault;
};

StepTime predict_step(const Workload& workload, const JobLayout& layout, const Pricer& pricer,
                      const StepOptions& options = {});

// SimAI's analytical model, defects included. The layout must be interleaved.
StepTime simai_step(const Workload& workload, const JobLayout& layout, const BusTable& table,
                    const ByGroup<double>& overlap);

struct ExtractedFaults {
  std::optional<NetworkFault> worst;  // the slowest host or switch
  std::vector<Finding> unpriced;  // the worst few of those that are no constant loss of bandwidth
};

// What the diagnosis finds. `results` are left as they would be without the slow hosts.
ExtractedFaults extract_faults(Results& results);

namespace bus_table_warning {

struct DerivedEntry {
  Parallelism section = Parallelism::tp;
  Operation op = Operation::allreduce;
  PriceSource source;
  bool operator==(const DerivedEntry&) const = default;
};

struct MissingEntry {
  Parallelism section = Parallelism::tp;
  Operation op = Operation::allreduce;
  bool crosses_nodes = false;
  bool operator==(const MissingEntry&) const = default;
};

// DP and EP were priced without TP, so no groups share NICs.
struct WholeNodesAssumed {
  bool operator==(const WholeNodesAssumed&) const = default;
};

}  // namespace bus_table_warning

using BusTableWarning =
    std::variant<CostWarning, bus_table_warning::DerivedEntry, bus_table_warning::MissingEntry,
                 bus_table_warning::WholeNodesAssumed>;

std::string describe(const BusTableWarning& warning);

struct PricedBusTable {
  BusTable table;
  std::vector<BusTableWarning> warnings;  // the model's own come first
};

// In GiB/s, for a job on the largest measured group whose TP groups have `tp` ranks. What cannot
// be priced is left out.
PricedBusTable bus_table_of(const CostModel& model, int tp);

}  // namespace commgauge
