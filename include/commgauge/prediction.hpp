// The time of an operation where it was not measured. docs/predicting.md gives the method.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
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

struct Estimate {
  double time_us = 0;
  double low_us = 0;  // these two hold the truth four times in five
  double high_us = 0;
  Basis basis = Basis::extrapolated;
  std::string derived_from;  // another operation, or "link rates"; empty if from its own figures
  std::vector<std::string> caveats;
};

inline constexpr std::string_view from_link_rates = "link rates";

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

  [[nodiscard]] BackendKind backend() const;
  [[nodiscard]] MemoryKind memory() const;
  // As given, or else as measured between pairs.
  [[nodiscard]] const LinkRates& rates() const;
  // What was left out of the measurements, or assumed about them.
  [[nodiscard]] const std::vector<std::string>& warnings() const;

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
  std::vector<std::string> warnings;
};

Forecast predict(const CostModel& model, Operation op, Shape shape, const std::vector<Bytes>& sizes,
                 double network_scale = 1);

}  // namespace commgauge
