// What a GPU can do, and the links that it usually has.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace commgauge {

struct GpuType {
  std::string name;
  double tflops = 0;              // dense, at 16 bits, by its data sheet
  double matmul_share = 0.75;     // of those, in the best matrix product that has been measured
  double attention_share = 0.35;  // of those, in FlashAttention-2
  double memory_GiB = 0;
  double memory_GBps = 0;
  double intra_GBps = 0;  // the bus bandwidth of a collective inside a node
  double nic_GBps = 0;    // the same through the NIC that each GPU has
  int per_node = 8;
  bool has_bf16 = true;  // and FlashAttention-2, which came with it
};

const std::vector<GpuType>& known_gpus();

// Also as drivers spell it, such as "NVIDIA A100-SXM4-80GB". Throws InputError if it could be two.
std::optional<GpuType> gpu_called(std::string_view name);

}  // namespace commgauge
