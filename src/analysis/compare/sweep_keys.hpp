#pragma once

#include <set>
#include <span>

#include "results/variant.hpp"

namespace commgauge {

// A sweep's operation, and whatever tells it from the other sweeps of that operation.
struct SweepKey {
  Operation op = Operation::latency;
  std::optional<Payload> payload;
  std::optional<int> ranks;
  std::optional<int> nodes;
  std::string test;
  Traits traits;  // all but the nodes

  bool operator==(const SweepKey&) const = default;
  // By the operation's name, which is the order in which equal changes are listed.
  bool operator<(const SweepKey& other) const;
};

class SweepKeys {
 public:
  explicit SweepKeys(std::span<const Record> records);

  [[nodiscard]] SweepKey of(const Record& record) const;

 private:
  std::set<std::pair<Operation, std::string_view>> varying_;
};

}  // namespace commgauge
