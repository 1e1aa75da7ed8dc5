// Fills and verifies device memory. Compiled to a fat binary that driver.cpp embeds.
#include "payload/content.hpp"

namespace payload = commgauge::payload;

namespace {

__device__ std::uint64_t first_word() {
  return std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ std::uint64_t word_stride() { return std::uint64_t{gridDim.x} * blockDim.x; }

}  // namespace

extern "C" __global__ void commgauge_fill(unsigned char* data, std::uint64_t bytes,
                                          payload::Content content) {
  for (std::uint64_t i = first_word(); 8 * i < bytes; i += word_stride()) {
    payload::fill_word(data, bytes, content, i);
  }
}

// Lowers *first_wrong to the address of the first wrong byte.
extern "C" __global__ void commgauge_check(const unsigned char* data, std::uint64_t bytes,
                                           payload::Content content,
                                           unsigned long long* first_wrong) {
  for (std::uint64_t i = first_word(); 8 * i < bytes; i += word_stride()) {
    const std::uint64_t offset = payload::check_word(data, bytes, content, i);
    if (offset != payload::no_difference) {
      atomicMin(first_wrong, reinterpret_cast<unsigned long long>(data + offset));
      return;
    }
  }
}
