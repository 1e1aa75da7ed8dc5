#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <stdexcept>

namespace commgauge {

// Where interned values lie. Entries never move, so a thread may read one whose index it has while
// another adds more. Calls of add() need a lock. Index 0 is a T with its defaults.
template <class T>
class StableTable {
 public:
  StableTable() { add({}); }

  std::uint32_t add(T entry) {
    if (size_ / chunk_size == chunks_.size()) throw std::length_error("too many distinct names");
    if (size_ % chunk_size == 0) chunks_[size_ / chunk_size] = std::make_unique<Chunk>();
    (*this)[size_] = std::move(entry);
    return size_++;
  }

  T& operator[](std::uint32_t index) { return (*chunks_[index / chunk_size])[index % chunk_size]; }

 private:
  static constexpr std::uint32_t chunk_size = 2048;
  using Chunk = std::array<T, chunk_size>;

  std::array<std::unique_ptr<Chunk>, 32768> chunks_;
  std::uint32_t size_ = 0;
};

}  // namespace commgauge
