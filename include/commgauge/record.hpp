// One measurement. docs/formats.md describes each field.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "commgauge/data_type.hpp"
#include "commgauge/label.hpp"
#include "commgauge/operation.hpp"
#include "commgauge/units.hpp"

namespace commgauge {

enum class Status : std::uint8_t { ok, corrupt, failed, timeout, skipped };
constexpr auto names_of(Status /*tag*/) {
  return std::array{"ok", "corrupt", "failed", "timeout", "skipped"};
}

// `verbs` comes only from other tools' logs.
enum class BackendKind : std::uint8_t { mpi, nccl, cuda, verbs, gloo };
constexpr auto names_of(BackendKind /*tag*/) {
  return std::array{"mpi", "nccl", "cuda", "verbs", "gloo"};
}

// As a sentence names it.
constexpr std::string_view title_of(BackendKind backend) {
  return std::array{"MPI", "NCCL", "CUDA", "verbs", "Gloo"}.at(static_cast<std::size_t>(backend));
}

// Whether it is one that joins the ranks of a job, and carries what lies in host memory.
constexpr bool is_host_library(BackendKind backend) {
  return backend == BackendKind::mpi || backend == BackendKind::gloo;
}

// `cuda_staged` is device memory that went through pinned memory on its way to MPI or Gloo.
enum class MemoryKind : std::uint8_t { host, pinned, cuda, cuda_staged };
constexpr auto names_of(MemoryKind /*tag*/) {
  return std::array{"host", "pinned", "cuda", "cuda-staged"};
}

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

// Why `check` measured links once more: with every host sending across the switches at once, after
// the collectives, on all rails of a host at once, from each rail to another, or a few at a time.
// None is a repeat of their first measurement.
enum class CheckPhase : std::uint8_t { loaded, closing, all_rails, across_rails, light };
constexpr auto names_of(CheckPhase /*tag*/) {
  return std::array{"loaded", "closing", "all_rails", "across_rails", "light"};
}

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

struct Record {
  Operation op = Operation::latency;
  BackendKind backend = BackendKind::mpi;
  MemoryKind memory = MemoryKind::host;
  bool in_place = false;
  Status status = Status::ok;
  int ranks = 0;
  std::optional<int> nodes;
  Label src;
  Label dst;
  Bytes bytes = 0;
  std::optional<double> time_us;  // present exactly when the status is ok
  std::optional<double> time_low_us;
  std::optional<double> time_high_us;
  Label reason;    // why the status is not ok, or the time is too high
  Label receiver;  // the endpoint that got corrupt data
  Label tool;      // that measured it, if it was not commgauge

  std::optional<DataType> type;
  std::optional<Reduction> reduction;
  std::optional<bool> async;
  std::optional<BufferPolicy> buffers;
  std::optional<Timing> timing;
  std::optional<Statistic> statistic;
  std::optional<bool> verified;
  std::optional<bool> noisy;
  std::optional<bool> recheck;  // measured again because it looked bad
  std::optional<StopReason> stopped;
  std::optional<int> root;
  std::optional<int> window;
  std::optional<int> concurrent;  // pairs or groups that ran at the same time
  std::optional<int> stride;
  Label slowest;  // which of those the time belongs to

  std::optional<std::uint64_t> iterations;
  std::optional<int> batches;
  std::optional<int> passes;
  std::optional<float> spread;
  std::optional<float> min_us;
  std::optional<float> max_us;
  std::optional<float> p50_us;
  std::optional<float> p95_us;
  std::optional<float> p99_us;

  std::optional<Payload> payload;
  std::optional<Destinations> pattern;
  std::optional<Routing> routing;
  std::optional<bool> shared_memory;
  std::optional<int> buffer_bytes;
  std::optional<float> wire_bytes;     // that left any rank, for each message, on average
  std::optional<float> network_bytes;  // the part of them that left a node

  int run = 0;  // index into Results::provenance
  std::optional<CheckPhase> phase;
  std::optional<bool> backend_assumed;  // the input named none
  Label test;  // where one operation is measured in several ways, and this is not the plain one
  std::optional<float> p90_us;
  std::optional<float> p999_us;

  std::optional<float> mean_us;
  std::optional<float> p99_low_us;
  std::optional<float> p99_high_us;
  std::optional<float> overlap;     // the share of `time_us` that computation hides, from 0 to 1
  std::optional<float> compute_us;  // of that computation alone
  std::optional<float> overall_us;  // of both together
  std::optional<float> imbalance;   // the most that a rank sends or receives, over `bytes`
  std::optional<CongestionRole> congestion;

  bool operator==(const Record&) const = default;
};

// Whether it times an operation as a network at rest would run it, so that it may be held against
// the rates of links, and may stand for the cost of that operation.
inline bool is_typical(const Record& record) {
  return !record.congestion && !(record.imbalance > 1) && record.op != Operation::incast &&
         !has(record.op, trait::one_sided);
}

// Decimal rates. Absent without a time, and for an operation that moves no data.
std::optional<double> algbw_GBps(const Record& record);
std::optional<double> busbw_GBps(const Record& record);

// Of all ranks together. Absent unless the operation is `messages`.
struct MessageRates {
  std::optional<double> messages_per_s;
  std::optional<double> payload_GBps;
  std::optional<double> wire_GBps;
  std::optional<double> network_GBps;
};
MessageRates total_rates(const Record& record);
MessageRates rates_per_node(const Record& record);

// Calls `visit(name, field)` for each stored field, in the order of the CSV columns.
template <class RecordType, class Visitor>
void for_each_field(RecordType& record, Visitor&& visit) {
  visit("op", record.op);
  visit("backend", record.backend);
  visit("memory", record.memory);
  visit("in_place", record.in_place);
  visit("nodes", record.nodes);
  visit("ranks", record.ranks);
  visit("src", record.src);
  visit("dst", record.dst);
  visit("bytes", record.bytes);
  visit("time_us", record.time_us);
  visit("time_low_us", record.time_low_us);
  visit("time_high_us", record.time_high_us);
  visit("status", record.status);
  visit("tool", record.tool);
  visit("type", record.type);
  visit("reduction", record.reduction);
  visit("root", record.root);
  visit("window", record.window);
  visit("async", record.async);
  visit("buffers", record.buffers);
  visit("timing", record.timing);
  visit("statistic", record.statistic);
  visit("verified", record.verified);
  visit("concurrent", record.concurrent);
  visit("stride", record.stride);
  visit("slowest", record.slowest);
  visit("recheck", record.recheck);
  visit("iterations", record.iterations);
  visit("batches", record.batches);
  visit("passes", record.passes);
  visit("stopped", record.stopped);
  visit("noisy", record.noisy);
  visit("spread", record.spread);
  visit("min_us", record.min_us);
  visit("max_us", record.max_us);
  visit("p50_us", record.p50_us);
  visit("p95_us", record.p95_us);
  visit("p99_us", record.p99_us);
  visit("payload", record.payload);
  visit("pattern", record.pattern);
  visit("routing", record.routing);
  visit("shared_memory", record.shared_memory);
  visit("buffer_bytes", record.buffer_bytes);
  visit("wire_bytes", record.wire_bytes);
  visit("network_bytes", record.network_bytes);
  visit("run", record.run);
  visit("receiver", record.receiver);
  visit("reason", record.reason);
  visit("check_phase", record.phase);
  visit("backend_assumed", record.backend_assumed);
  visit("test", record.test);
  visit("p90_us", record.p90_us);
  visit("p999_us", record.p999_us);
  visit("mean_us", record.mean_us);
  visit("p99_low_us", record.p99_low_us);
  visit("p99_high_us", record.p99_high_us);
  visit("overlap", record.overlap);
  visit("compute_us", record.compute_us);
  visit("overall_us", record.overall_us);
  visit("imbalance", record.imbalance);
  visit("congestion", record.congestion);
}

// The same with the rates in their places, for writers. Readers recompute the rates.
template <class Visitor>
void for_each_column(const Record& record, Visitor&& visit) {
  for_each_field(record, [&](std::string_view name, const auto& field) {
    if (name == "status") {
      visit("algbw_GBps", algbw_GBps(record));
      visit("busbw_GBps", busbw_GBps(record));
    } else if (name == "run") {
      const MessageRates total = total_rates(record);
      const MessageRates per_node = rates_per_node(record);
      visit("messages_per_s", total.messages_per_s);
      visit("payload_GBps", total.payload_GBps);
      visit("wire_GBps", total.wire_GBps);
      visit("network_GBps", total.network_GBps);
      visit("node_messages_per_s", per_node.messages_per_s);
      visit("node_payload_GBps", per_node.payload_GBps);
      visit("node_wire_GBps", per_node.wire_GBps);
      visit("node_network_GBps", per_node.network_GBps);
    }
    visit(name, field);
  });
}

}  // namespace commgauge
