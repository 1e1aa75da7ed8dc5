// What makes two records the same measurement, but for their size and their launch. Records of one
// variant may be pooled or drawn as one line; records of two never are.
#pragma once

#include <array>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "commgauge/record.hpp"

namespace commgauge {

// Which pair ran it is no part of a variant, and neither is how many others ran beside that pair.
struct Variant {
  Operation op = Operation::latency;
  BackendKind backend = BackendKind::mpi;
  MemoryKind memory = MemoryKind::host;
  std::optional<int> nodes;
  int ranks = 0;
  bool in_place = false;
  std::optional<int> concurrent;
  std::optional<int> stride;
  std::optional<DataType> type;
  std::optional<Reduction> reduction;
  std::optional<bool> async;
  std::optional<int> root;
  std::optional<Payload> payload;
  std::optional<Destinations> pattern;
  std::optional<Routing> routing;
  std::optional<bool> shared_memory;
  std::optional<int> buffer_bytes;
  std::optional<Timing> timing;
  std::optional<BufferPolicy> buffers;
  std::optional<Statistic> statistic;
  std::string_view tool;  // of a Label, and so never dangling
  std::string_view test;  // likewise
  bool is_pair = false;

  auto operator<=>(const Variant&) const = default;

  // Variants of one kind do the same work, so they can stand in for each other.
  [[nodiscard]] auto kind() const { return std::tuple(op, ranks, payload, pattern, test); }
};

Variant variant_of(const Record& record);

// The fields of `record` that its variant is made from, and no others.
Record variant_fields_of(const Record& record);

// What may differ within a kind, as names and values, in the order of how much it matters. An empty
// value is unknown.
using NamedTrait = std::pair<std::string_view, std::string>;
using Traits = std::vector<NamedTrait>;
Traits traits_of(const Variant& variant);

// "in place", or with its name if it is a number: "root 2".
std::string describe(const NamedTrait& trait);

// Whether two variants differ only in what one of them does not know, or in the habits of their
// tools.
bool are_alike(const Variant& a, const Variant& b);

// The index of the variant of the same kind that differs least. Nothing if two are as near.
std::optional<std::size_t> nearest(const Variant& variant, std::span<const Variant> others);

// For each of `first`, the index of its counterpart in `second`. Equal variants go together; of the
// rest, those that are each other's nearest.
std::vector<std::optional<std::size_t>> counterparts(std::span<const Variant> first,
                                                     std::span<const Variant> second);

// How far a variant is from what is usually run. Less is plainer.
std::array<bool, 4> oddness_of(const Variant& variant);

// Such as "mpi, host memory", with the record's `test` in front. What was only assumed is left out.
std::string describe_path(const Record& record);
// The title, and then that in brackets.
std::string with_path(std::string_view title, const Record& record);

}  // namespace commgauge
