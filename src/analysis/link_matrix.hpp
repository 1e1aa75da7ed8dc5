// Pair measurements, arranged by source and destination.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "commgauge/results.hpp"

namespace commgauge {

// Whether the record measures one direction of one named pair.
bool is_link(const Record& record);

// All that is known of one directed pair.
struct Link {
  std::size_t src = 0;  // indices into LinkMatrix::endpoints
  std::size_t dst = 0;
  std::span<const Record* const> records;  // in the order of measurement
  std::optional<double> GBps;
  std::optional<double> latency_us;
  Status status = Status::ok;  // the worst
};

// The pairs measured over one path. It points into the results that it was made from.
struct LinkMatrix {
  BackendKind backend = BackendKind::mpi;
  MemoryKind memory = MemoryKind::host;
  std::vector<std::string> endpoints;  // in natural order
  std::vector<Link> links;             // by source, then destination
  std::vector<const Record*> records;  // what the links' spans refer to

  LinkMatrix() = default;
  LinkMatrix(LinkMatrix&&) = default;
  LinkMatrix& operator=(LinkMatrix&&) = default;
  LinkMatrix(const LinkMatrix&) = delete;
  LinkMatrix& operator=(const LinkMatrix&) = delete;
  ~LinkMatrix() = default;

  [[nodiscard]] const Link* find(std::size_t src, std::size_t dst) const;
  [[nodiscard]] bool is_local(const Link& link) const {
    return host_of(endpoints[link.src]) == host_of(endpoints[link.dst]);
  }
};

std::vector<LinkMatrix> link_matrices(const Results& results);

// Such as "mpi, host memory".
std::string describe_path(BackendKind backend, MemoryKind memory);

}  // namespace commgauge
