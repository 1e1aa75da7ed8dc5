// Who sends how much to whom in an alltoallv.
#pragma once

#include <string>
#include <vector>

#include "commgauge/units.hpp"

namespace commgauge {

class CountTable {
 public:
  // Every rank gives rank k a share in proportion to 1 / (k + 1)^skew.
  static CountTable skewed(int ranks, double skew);
  // The bytes from each rank to each, row by row. They must not all be 0.
  static CountTable of_bytes(int ranks, const std::vector<Bytes>& bytes);

  // If the mean rank sends `size`. Both are multiples of `granule`.
  [[nodiscard]] Bytes bytes(int from, int to, Bytes size, Bytes granule) const;

  // The size at which the bytes are exactly those given, if any were.
  [[nodiscard]] Bytes own_size() const { return own_size_; }
  // The most that any rank sends or receives, over the mean.
  [[nodiscard]] double imbalance() const { return imbalance_; }
  // The same for tables in the same proportions. An even one has none.
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  CountTable(int ranks, const std::vector<double>& weights);

  std::size_t ranks_;
  std::vector<double> sums_;  // running, through one row that serves all ranks or through all rows
  double mean_row_ = 0;
  double imbalance_ = 1;
  Bytes own_size_ = 0;
  std::string name_;
};

}  // namespace commgauge
