#pragma once

#include <numeric>
#include <vector>

namespace commgauge {

// Disjoint sets of the numbers below a count.
class Partition {
 public:
  explicit Partition(std::size_t count) : parent_(count) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }

  void join(std::size_t a, std::size_t b) { parent_[root(a)] = root(b); }

  std::size_t root(std::size_t item) {
    for (; parent_[item] != item; item = parent_[item]) parent_[item] = parent_[parent_[item]];
    return item;
  }

 private:
  std::vector<std::size_t> parent_;
};

}  // namespace commgauge
