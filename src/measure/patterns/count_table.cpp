#include "measure/patterns/count_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "payload/content.hpp"

namespace commgauge {

CountTable::CountTable(int ranks, const std::vector<double>& weights)
    : ranks_(static_cast<std::size_t>(ranks)), sums_(weights.size() + 1) {
  std::partial_sum(weights.begin(), weights.end(), sums_.begin() + 1);
  const double rows = static_cast<double>(weights.size()) / ranks;
  mean_row_ = sums_.back() / rows;
  std::vector<double> sent(ranks_);
  std::vector<double> received(ranks_);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    sent[i / ranks_] += weights[i];
    received[i % ranks_] += weights[i] * ranks / rows;
  }
  imbalance_ = std::max(std::ranges::max(sent), std::ranges::max(received)) / mean_row_;
}

CountTable CountTable::skewed(int ranks, double skew) {
  std::vector<double> weights(static_cast<std::size_t>(ranks));
  for (double place = 1; double& weight : weights) weight = std::pow(place++, -skew);
  CountTable table(ranks, weights);
  if (skew > 0) table.name_ = fmt::format("skew {:g}", skew);
  return table;
}

CountTable CountTable::of_bytes(int ranks, const std::vector<Bytes>& bytes) {
  CountTable table(ranks, {bytes.begin(), bytes.end()});
  table.own_size_ = static_cast<Bytes>(std::ceil(table.mean_row_));
  const Bytes common = std::reduce(bytes.begin(), bytes.end(), Bytes{0}, std::gcd<Bytes, Bytes>);
  std::uint64_t hash = 0;
  for (const Bytes count : bytes) hash = payload::mix(hash + count / common + 1);
  if (std::ranges::count(bytes, common) < std::ssize(bytes))
    table.name_ = fmt::format("counts {:08x}", hash >> 32U);
  return table;
}

// The running sums are rounded, and not the counts, so that nothing is lost in all.
Bytes CountTable::bytes(int from, int to, Bytes size, Bytes granule) const {
  const std::size_t row = sums_.size() > ranks_ + 1 ? static_cast<std::size_t>(from) : 0;
  const std::size_t place = row * ranks_ + static_cast<std::size_t>(to);
  if (size == own_size_) return static_cast<Bytes>(sums_[place + 1] - sums_[place]);
  const double scale = static_cast<double>(size) / static_cast<double>(granule) / mean_row_;
  return granule * static_cast<Bytes>(std::llround(sums_[place + 1] * scale) -
                                      std::llround(sums_[place] * scale));
}

}  // namespace commgauge
