#include "mailbox/pool.hpp"

#include <new>

namespace commgauge::detail {

void Buffer::Return::operator()(std::byte* data) const { pool->give_back(data, capacity); }

Pool::Pool(std::size_t buffer_bytes, std::size_t memory_bytes, std::span<std::byte> shared)
    : buffer_bytes_(buffer_bytes), memory_bytes_(memory_bytes), shared_(shared) {
  for (; shared.size() >= loan_flag_bytes + buffer_bytes;
       shared = shared.subspan(loan_flag_bytes + buffer_bytes)) {
    idle_shared_.push_back(shared.data() + loan_flag_bytes);
  }
  owned_bytes_ = peak_bytes_ = idle_shared_.size() * buffer_bytes;
}

Pool::~Pool() {
  for (std::byte* data : idle_private_) free(data, buffer_bytes_);
}

Buffer Pool::take(std::size_t least_bytes, bool prefer_shared) {
  if (least_bytes > buffer_bytes_) {
    for (; owned_bytes_ + least_bytes > memory_bytes_ && !idle_private_.empty();
         idle_private_.pop_back()) {
      free(idle_private_.back(), buffer_bytes_);
    }
    return allocate(least_bytes);
  }
  const bool is_full = idle_private_.empty() && owned_bytes_ + buffer_bytes_ > memory_bytes_;
  auto& idle = (prefer_shared || is_full) && !idle_shared_.empty() ? idle_shared_ : idle_private_;
  if (idle.empty()) return allocate(buffer_bytes_);
  Buffer buffer(idle.back(), {this, buffer_bytes_});
  idle.pop_back();
  return buffer;
}

Buffer Pool::allocate(std::size_t bytes) {
  void* const data = ::operator new (bytes, std::align_val_t{largest_alignment});
  owned_bytes_ += bytes;
  peak_bytes_ = std::max(peak_bytes_, owned_bytes_);
  return {static_cast<std::byte*>(data), {this, bytes}};
}

void Pool::free(std::byte* data, std::size_t bytes) {
  ::operator delete (data, std::align_val_t{largest_alignment});
  owned_bytes_ -= bytes;
}

void Pool::give_back(std::byte* data, std::size_t bytes) {
  if (is_shared(data)) return idle_shared_.push_back(data);
  if (bytes > buffer_bytes_ || owned_bytes_ > memory_bytes_) return free(data, bytes);
  idle_private_.push_back(data);
}

}  // namespace commgauge::detail
