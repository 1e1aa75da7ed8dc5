// One measurement. docs/reference/formats.md describes each field.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "commgauge/compact_optional.hpp"
#include "commgauge/endpoint.hpp"
#include "commgauge/label.hpp"
#include "commgauge/operation.hpp"
#include "commgauge/record_details.hpp"
#include "commgauge/record_method.hpp"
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

// Why `check` measured links once more: with every host sending across the switches at once, after
// the collectives, on all rails of a host at once, from each rail to another, or a few at a time.
// None is a repeat of their first measurement.
enum class CheckPhase : std::uint8_t { loaded, closing, all_rails, across_rails, light };
constexpr auto names_of(CheckPhase /*tag*/) {
  return std::array{"loaded", "closing", "all_rails", "across_rails", "light"};
}

// Why a record was made. Within a CheckPhase there can be both measurements and rechecks.
enum class Purpose : std::uint8_t {
  measurement,
  recheck,             // measured again because it looked bad
  reachability_probe,  // whether a pair can exchange anything; only those that did not are kept
  mtu_probe            // the same with a message of several frames, after a small one arrived
};
constexpr auto names_of(Purpose /*tag*/) {
  return std::array{"measurement", "recheck", "reachability_probe", "mtu_probe"};
}

// There may be millions, so it holds only what nearly every reader needs, in 64 bytes.
struct Record {
  Operation op = Operation::latency;
  BackendKind backend = BackendKind::mpi;
  MemoryKind memory = MemoryKind::host;
  bool in_place = false;
  Status status = Status::ok;
  Purpose purpose = Purpose::measurement;
  std::optional<CheckPhase> phase;
  int ranks = 0;
  CompactOptional<int> nodes;
  Endpoint src;
  Endpoint dst;
  Bytes bytes = 0;
  CompactOptional<double> time_us;  // present exactly when the status is ok
  Label reason;                     // why the status is not ok, or the time is too high
  int run = 0;                      // index into Results::provenance
  CompactOptional<int> round;       // the pairs of one run and round ran at the same time
  SharedMethod method;
  PackedDetails details;

  bool operator==(const Record&) const = default;
};

// Two values of `method->test`. The first is of pairs on two hosts that NVLink joins. The second is
// of pairs on two rails, of which each GPU used its own NIC.
inline constexpr std::string_view nvlink_domain_test = "NVLink";
inline constexpr std::string_view own_nics_test = "without PXN";

inline bool is_recheck(const Record& record) { return record.purpose == Purpose::recheck; }

// Whether it is neither a probe, a recheck nor of a later phase, and so ran as its peers did.
inline bool is_first_measurement(const Record& record) {
  return record.purpose == Purpose::measurement && !record.phase;
}

// Whether it times an operation as a network at rest would run it, so that it may be held against
// the rates of links, and may stand for the cost of that operation.
inline bool is_typical(const Record& record) {
  return !record.method->congestion && !(record.details->imbalance > 1) &&
         record.op != Operation::incast && !has(record.op, trait::one_sided);
}

// Removes the time and its interval, as from a record whose status is not ok.
void clear_time(Record& record);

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

}  // namespace commgauge
