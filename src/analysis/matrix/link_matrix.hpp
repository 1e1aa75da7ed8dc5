// Pair measurements, arranged by source and destination.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "commgauge/pairs.hpp"
#include "commgauge/results.hpp"

namespace commgauge {

// In GB/s or microseconds, if the record speaks for that metric of its link.
std::optional<double> figure_of(const Record& record, Metric metric);

// One metric of one link, in GB/s or microseconds. A value of 0 was not measured.
struct Reading {
  double first = 0;  // the median of the repeats, rechecks apart
  double best_recheck = 0;
  std::uint32_t repeats = 0;
  std::uint16_t rechecks = 0;
  std::uint8_t rechecks_alone = 0;
  bool crowded : 1 = false;  // other pairs ran beside the repeats
  bool alone : 1 = false;    // it is known to have had the fabric to itself at least once
};

// All that is known of one directed pair.
struct Link {
  std::uint32_t src = 0;  // indices into LinkMatrix::endpoints
  std::uint32_t dst = 0;
  std::span<const Record* const> records;  // in the order of measurement
  std::array<Reading, 2> readings;
  Status status = Status::ok;  // the worst

  [[nodiscard]] const Reading& reading(Metric metric) const {
    return readings.at(static_cast<std::size_t>(metric));
  }
  // What the link has shown that it can do: one good recheck outweighs a bad first reading.
  [[nodiscard]] std::optional<double> value(Metric metric) const;
  // Whether it has more than one record for each reading. It is quick, since it reads none of them.
  [[nodiscard]] bool has_more_records() const {
    return records.size() > std::min(readings[0].repeats, 1U) + std::min(readings[1].repeats, 1U);
  }
  [[nodiscard]] bool is_broken() const { return status != Status::ok && status != Status::skipped; }
};

using Links = std::vector<const Link*>;

// Which message sizes speak for a metric. Links are compared at the size that most of them have.
struct SizeChoice {
  Bytes reference = 0;
  std::map<Bytes, double> scales;  // other sizes of a sweep, and what brings them to the reference
};

// The pairs measured over one path. It points into the results that it was made from.
struct LinkMatrix {
  BackendKind backend = BackendKind::mpi;
  MemoryKind memory = MemoryKind::host;
  Operation op = Operation::bandwidth;  // with latency beside it; any other has no direction
  int ranks = 2;                        // that ran each pair
  Label test;
  std::vector<Label> endpoints;        // in natural order
  std::vector<Label> hosts;            // of each endpoint
  std::vector<Link> links;             // by source, then destination
  std::vector<const Record*> records;  // what the links' spans refer to
  std::array<SizeChoice, 2> sizes;

  LinkMatrix() = default;
  LinkMatrix(LinkMatrix&&) = default;
  LinkMatrix& operator=(LinkMatrix&&) = default;
  LinkMatrix(const LinkMatrix&) = delete;
  LinkMatrix& operator=(const LinkMatrix&) = delete;
  ~LinkMatrix() = default;

  [[nodiscard]] const Link* find(std::size_t src, std::size_t dst) const;
  [[nodiscard]] bool is_local(const Link& link) const { return hosts[link.src] == hosts[link.dst]; }
  // If not, a link stands for both directions of its pair.
  [[nodiscard]] bool is_directed() const;
  // What follows its host's name, such as ":3".
  [[nodiscard]] std::string_view rail_of(std::size_t endpoint) const {
    return endpoints[endpoint].view().substr(hosts[endpoint].view().size());
  }
  [[nodiscard]] bool is_host_path() const {
    return memory == MemoryKind::host && backend != BackendKind::nccl;
  }
  [[nodiscard]] NamedPair pair_of(const Link& link) const {
    return {endpoints[link.src], endpoints[link.dst]};
  }
  // The values behind Reading::first.
  [[nodiscard]] std::vector<double> repeats(const Link& link, Metric metric) const;
};

std::vector<LinkMatrix> link_matrices(const Results& results);

// One matrix for each path, of everything but `bandwidth` and `latency`. A host that makes runs
// fail does so whatever they run, so their failures are weighed together. Its figures mean nothing.
std::vector<LinkMatrix> pooled_matrices(const Results& results);

// Such as "alltoall on 8 ranks" or "RDMA read". Empty for plain bandwidth and latency.
std::string describe_test(const LinkMatrix& matrix);

}  // namespace commgauge
