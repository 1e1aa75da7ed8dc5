#pragma once

#include <set>
#include <span>
#include <string>

#include "commgauge/record.hpp"

namespace commgauge {

// Names a sweep by its operation, and by whatever varies among the sweeps of that operation.
class SweepNamer {
 public:
  explicit SweepNamer(std::span<const Record> records);

  [[nodiscard]] std::string name(const Record& record) const;

 private:
  std::set<std::pair<Operation, std::string_view>> varying_;
};

}  // namespace commgauge
