// Hands out buffers. The one returned last goes out first, while it is still in the cache.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "commgauge/mailbox/message.hpp"

namespace commgauge::detail {

class Pool;

class Buffer {
 public:
  Buffer() = default;

  [[nodiscard]] std::byte* data() const { return data_.get(); }
  [[nodiscard]] std::size_t capacity() const { return data_.get_deleter().capacity; }
  // For memory that MPI may still touch.
  void abandon() { static_cast<void>(data_.release()); }

 private:
  friend class Pool;
  struct Return {
    Pool* pool;
    std::size_t capacity;
    void operator()(std::byte* data) const;
  };
  Buffer(std::byte* data, Return how) : data_(data, how) {}

  std::unique_ptr<std::byte, Return> data_{nullptr, Return{}};
};

// A buffer in shared memory has a cache line before it, which says whether a neighbour has it.
inline constexpr std::size_t loan_flag_bytes = largest_alignment;

inline std::atomic_ref<int> loan_flag(std::byte* buffer) {
  return std::atomic_ref(*reinterpret_cast<int*>(buffer - loan_flag_bytes));
}

class Pool {
 public:
  Pool(std::size_t buffer_bytes, std::size_t memory_bytes, std::span<std::byte> shared);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  // It never refuses: those who call it keep to the limit. A large request gets exactly its size.
  Buffer take(std::size_t least_bytes, bool prefer_shared);

  [[nodiscard]] std::size_t buffer_bytes() const { return buffer_bytes_; }
  [[nodiscard]] std::size_t peak_bytes() const { return peak_bytes_; }
  [[nodiscard]] bool is_shared(const std::byte* data) const {
    return std::greater_equal()(data, shared_.data()) &&
           std::less<const std::byte*>()(data, shared_.data() + shared_.size());
  }

 private:
  friend class Buffer;
  Buffer allocate(std::size_t bytes);
  void free(std::byte* data, std::size_t bytes);
  void give_back(std::byte* data, std::size_t bytes);

  std::size_t buffer_bytes_;
  std::size_t memory_bytes_;
  std::span<std::byte> shared_;
  std::vector<std::byte*> idle_shared_;
  std::vector<std::byte*> idle_private_;
  std::size_t owned_bytes_;
  std::size_t peak_bytes_;
};

}  // namespace commgauge::detail
