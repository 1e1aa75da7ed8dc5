// How a record was measured. docs/reference/formats.md describes each field.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "commgauge/data_type.hpp"
#include "commgauge/label.hpp"

namespace commgauge {

enum class BufferPolicy : std::uint8_t { reused, rotated };
constexpr auto names_of(BufferPolicy /*tag*/) { return std::array{"reused", "rotated"}; }

enum class Timing : std::uint8_t { queued, single, graph };
constexpr auto names_of(Timing /*tag*/) { return std::array{"queued", "single", "graph"}; }

// How the times of ranks and repeats became one number. `median_of_all` pools every rank's steps.
enum class Statistic : std::uint8_t { median_of_slowest, mean_of_ranks, first_rank, median_of_all };
constexpr auto names_of(Statistic /*tag*/) {
  return std::array{"median_of_slowest", "mean_of_ranks", "first_rank", "median_of_all"};
}

enum class StopReason : std::uint8_t { converged, budget, count, unfinished };
constexpr auto names_of(StopReason /*tag*/) {
  return std::array{"converged", "budget", "count", "unfinished"};
}

// What `messages` sends: `alternating` uses two handlers in turn, and in `forwarding` each handler
// sends one message more.
enum class Payload : std::uint8_t { int64, vector, string, alternating, forwarding };
constexpr auto names_of(Payload /*tag*/) {
  return std::array{"int64", "vector", "string", "alternating", "forwarding"};
}

enum class Destinations : std::uint8_t { random, hotspot };
constexpr auto names_of(Destinations /*tag*/) { return std::array{"random", "hotspot"}; }

enum class Routing : std::uint8_t { direct, node };
constexpr auto names_of(Routing /*tag*/) { return std::array{"direct", "node"}; }

// A record's part in a test of congestion: the measuring hosts in quiet and under load, that load
// itself, and then all hosts in their worst pairing, in random ones, and one pair alone.
enum class CongestionRole : std::uint8_t {
  quiet,
  loaded,
  load,
  bisection,
  random_pairs,
  lone_pair
};
constexpr auto names_of(CongestionRole /*tag*/) {
  return std::array{"quiet", "loaded", "load", "bisection", "random_pairs", "lone_pair"};
}

// Each distinct method is kept until the process ends, so no measured figure belongs here.
struct RecordMethod {
  Label tool;  // that measured it, if it was not commgauge
  Label test;  // where one operation is measured in several ways, and this is not the plain one
  std::optional<bool> backend_assumed;  // the input named none

  // What ran.
  std::optional<DataType> type;
  std::optional<Reduction> reduction;
  std::optional<int> root;
  std::optional<bool> async;
  std::optional<BufferPolicy> buffers;
  std::optional<Timing> timing;
  std::optional<int> window;
  std::optional<bool> numa_local;  // a copy's host buffer was put on the GPU's NUMA node

  // What ran beside it.
  std::optional<int> concurrent;  // pairs or groups that ran at the same time
  std::optional<int> stride;
  std::optional<CongestionRole> congestion;

  // Of `messages` only.
  std::optional<Payload> payload;
  std::optional<Destinations> pattern;
  std::optional<Routing> routing;
  std::optional<bool> shared_memory;
  std::optional<int> buffer_bytes;

  // How it was sampled.
  std::optional<Statistic> statistic;
  std::optional<bool> verified;
  std::optional<StopReason> stopped;
  std::optional<bool> noisy;

  bool operator==(const RecordMethod&) const = default;
};

// A method that is stored once for all its records, as a Label is. Read `method->tool`, and write
// `method.edit()->tool`, once in a statement.
class SharedMethod {
 public:
  // A copy of the method, which replaces it when the draft ends.
  class Draft {
   public:
    explicit Draft(SharedMethod& owner) : owner_(owner), method_(*owner) {}
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft() noexcept(false) { owner_ = method_; }

    RecordMethod* operator->() { return &method_; }

   private:
    SharedMethod& owner_;
    RecordMethod method_;
  };

  SharedMethod() = default;
  SharedMethod(const RecordMethod& method);

  const RecordMethod& operator*() const;
  const RecordMethod* operator->() const { return &**this; }
  [[nodiscard]] Draft edit() { return Draft(*this); }

  bool operator==(const SharedMethod&) const = default;

 private:
  std::uint32_t index_ = 0;
};

}  // namespace commgauge
