// The time of an operation where it was not measured. docs/how-it-works/predictions.md gives the
// method.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "commgauge/results.hpp"

namespace commgauge {

// Where a group of ranks lies.
struct Shape {
  int nodes = 1;
  int ranks = 2;
  int sharing = 1;  // groups that use the same nodes' NICs at the same time, this one included

  [[nodiscard]] int ranks_per_node() const { return (ranks + nodes - 1) / nodes; }
  bool operator==(const Shape&) const = default;
};

// "8 ranks on 2 nodes".
std::string describe(const Shape& shape);

enum class Basis : std::uint8_t { measured, interpolated, extrapolated };
constexpr auto names_of(Basis /*tag*/) {
  return std::array{"measured", "interpolated", "extrapolated"};
}

namespace price_source {

// The measurements of the operation itself.
struct Own {
  bool operator==(const Own&) const = default;
};

// Those of an operation that moves data in much the same way.
struct Relative {
  Operation op = Operation::allreduce;
  bool operator==(const Relative&) const = default;
};

// The link rates, as given or as measured between pairs.
struct Links {
  bool operator==(const Links&) const = default;
};

// The links that the GPU usually has, where a plan is given no others.
struct UsualLinks {
  bool operator==(const UsualLinks&) const = default;
};

// A table of bus bandwidths.
struct Table {
  std::string name;
  bool operator==(const Table&) const = default;
};

}  // namespace price_source

using PriceSource = std::variant<price_source::Own, price_source::Relative, price_source::Links,
                                 price_source::UsualLinks, price_source::Table>;

// Such as "allreduce" or "link rates". Empty for the operation's own measurements.
std::string describe(const PriceSource& source);

// An estimate warns beyond this multiple of the scales and sizes that were measured.
inline constexpr double farthest_trusted_factor = 8;

namespace cost_warning {

struct OtherPathsIgnored {
  BackendKind backend = BackendKind::mpi;  // of the measurements that are used
  MemoryKind memory = MemoryKind::host;
  bool operator==(const OtherPathsIgnored&) const = default;
};

struct NodesUnknown {
  std::size_t measurements = 0;
  int assumed_ranks_per_node = 1;
  bool operator==(const NodesUnknown&) const = default;
};

struct MeasurementsFailed {
  std::size_t measurements = 0;
  bool operator==(const MeasurementsFailed&) const = default;
};

struct FarAboveLargestRun {
  Operation op = Operation::allreduce;
  Shape largest;
  double factor = 1;
  bool operator==(const FarAboveLargestRun&) const = default;
};

struct FarBelowSmallestRun {
  Operation op = Operation::allreduce;
  Shape smallest;
  double factor = 1;
  bool operator==(const FarBelowSmallestRun&) const = default;
};

struct FarAboveLargestSize {
  Operation op = Operation::allreduce;
  bool operator==(const FarAboveLargestSize&) const = default;
};

struct LatencyNotMeasured {
  Operation op = Operation::allreduce;
  bool operator==(const LatencyNotMeasured&) const = default;
};

struct PeakNotMeasured {
  bool operator==(const PeakNotMeasured&) const = default;
};

// Than were measured, and the NICs are unknown.
struct OtherRanksPerNode {
  bool operator==(const OtherRanksPerNode&) const = default;
};

struct OneNicAssumed {
  bool operator==(const OneNicAssumed&) const = default;
};

struct NicPerGpuAssumed {
  int nics = 1;
  bool operator==(const NicPerGpuAssumed&) const = default;
};

struct LatencyAssumed {
  double latency_us = 0;
  bool operator==(const LatencyAssumed&) const = default;
};

struct IntraRateUnknown {
  bool operator==(const IntraRateUnknown&) const = default;
};

struct IntraRateAssumed {
  double GBps = 0;
  bool operator==(const IntraRateAssumed&) const = default;
};

struct InterRateAssumed {
  int nics = 1;
  double nic_GBps = 0;
  bool operator==(const InterRateAssumed&) const = default;
};

struct TableHasNoLatency {
  bool operator==(const TableHasNoLatency&) const = default;
};

// The operation was measured only on hosts that NVLink joins, and the group has more than it does.
struct BeyondNvlinkDomain {
  int domain_hosts = 2;
  int nics = 1;  // of each node
  double nic_GBps = 0;
  bool operator==(const BeyondNvlinkDomain&) const = default;
};

}  // namespace cost_warning

// What was left out of the measurements, assumed, or carried far beyond them.
using CostWarning = std::variant<
    cost_warning::OtherPathsIgnored, cost_warning::NodesUnknown, cost_warning::MeasurementsFailed,
    cost_warning::FarAboveLargestRun, cost_warning::FarBelowSmallestRun,
    cost_warning::FarAboveLargestSize, cost_warning::LatencyNotMeasured,
    cost_warning::PeakNotMeasured, cost_warning::OtherRanksPerNode, cost_warning::OneNicAssumed,
    cost_warning::NicPerGpuAssumed, cost_warning::LatencyAssumed, cost_warning::IntraRateUnknown,
    cost_warning::IntraRateAssumed, cost_warning::InterRateAssumed, cost_warning::TableHasNoLatency,
    cost_warning::BeyondNvlinkDomain>;

std::string describe(const CostWarning& warning);

struct Estimate {
  double time_us = 0;
  double low_us = 0;  // these two hold the truth four times in five
  double high_us = 0;
  Basis basis = Basis::extrapolated;
  PriceSource source;
  std::vector<CostWarning> warnings;

  [[nodiscard]] bool is_derived() const {
    return !std::holds_alternative<price_source::Own>(source);
  }
  [[nodiscard]] bool is_from_link_rates() const {
    return std::holds_alternative<price_source::Links>(source);
  }
};

struct LinkRates {
  std::optional<double> intra_GBps;  // one rank's, one way, inside a node
  std::optional<double> inter_GBps;  // one NIC's, one way
  std::optional<int> nics;           // of each node
  std::optional<double> latency_us;  // of one message between nodes
  std::optional<double> intra_latency_us;
};

struct CostOptions {
  // Which measurements count. By default NCCL's, else those in GPU memory, else the rest.
  std::optional<BackendKind> backend;
  std::optional<MemoryKind> memory;
  LinkRates rates;                    // for what was not measured
  std::optional<int> ranks_per_node;  // of measurements that do not give their nodes
};

// How well the largest run follows from the smaller ones.
struct Backtest {
  Operation op = Operation::allreduce;  // the one that a derived prediction rests on
  Shape shape;
  std::size_t sizes = 0;
  double median_error = 0;  // as fractions of the measured time
  double p90_error = 0;
};

// The runs from which a price is worked out.
struct MeasuredRuns {
  Operation op = Operation::allreduce;  // a similar one, if that which is priced was not measured
  std::vector<Shape> shapes;            // the largest last
};

class CostModel {
 public:
  explicit CostModel(const Results& results, const CostOptions& options = {});

  // `network_scale` multiplies the bandwidth between nodes. Throws InputError if nothing is known
  // that bears on the answer.
  [[nodiscard]] Estimate price(Operation op, Shape shape, Bytes bytes,
                               double network_scale = 1) const;

  // The groups that `op` was measured on, the largest last; with no `op`, those of any collective.
  [[nodiscard]] std::vector<Shape> shapes(std::optional<Operation> op = {}) const;
  [[nodiscard]] std::optional<Backtest> backtest(Operation op, Shape near) const;
  [[nodiscard]] std::optional<MeasuredRuns> runs_behind(Operation op, Shape shape) const;

  [[nodiscard]] BackendKind backend() const;
  [[nodiscard]] MemoryKind memory() const;
  // As given, or else as measured between pairs.
  [[nodiscard]] const LinkRates& rates() const;
  // Those that concern the measurements, whatever is priced.
  [[nodiscard]] const std::vector<CostWarning>& warnings() const;

 private:
  struct Data;
  std::shared_ptr<const Data> data_;
};

struct PredictedRow {
  Record record;  // its interval is the 80% range
  Estimate estimate;
};

struct Forecast {
  Operation op = Operation::allreduce;
  Shape shape;
  std::vector<PredictedRow> rows;  // in the order asked
  double latency_us = 0;
  std::optional<double> peak_busbw_GBps;
  std::optional<Bytes> half_peak_bytes;
  std::optional<Backtest> backtest;
  std::vector<CostWarning> warnings;
  std::optional<MeasuredRuns> runs;
  double network_scale = 1;
};

Forecast predict(const CostModel& model, Operation op, Shape shape, const std::vector<Bytes>& sizes,
                 double network_scale = 1);

}  // namespace commgauge
