// The shape of a decoder-only transformer.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace commgauge {

struct ModelShape {
  std::string name;
  int layers = 0;
  int hidden = 0;
  int ffn = 0;
  int heads = 0;
  int kv_heads = 0;
  int vocab = 0;
  bool gated = false;
  bool tied = false;
  int head_dim = 0;   // of queries and keys; 0 for hidden / heads
  int value_dim = 0;  // 0 for the same
  int window = 0;     // of sliding attention; 0 for none
  int positions = 0;  // that have a learnt embedding

  // Latent attention, as in DeepSeek-V2. Without a `kv_rank` there is none.
  int q_rank = 0;
  int kv_rank = 0;
  int rope_dim = 0;

  int moe_layers = 0;  // the others have `ffn`
  int experts = 0;
  int experts_per_token = 0;
  int expert_ffn = 0;
  int shared_ffn = 0;  // of the experts that every token meets

  double other_parameters = 0;  // biases, norms and gates, in all

  bool operator==(const ModelShape&) const = default;

  [[nodiscard]] int key_size() const { return head_dim > 0 ? head_dim : hidden / heads; }
  [[nodiscard]] int value_size() const { return value_dim > 0 ? value_dim : key_size(); }
};

// One kind of weight matrix in the layers.
struct Weights {
  enum class Split : std::uint8_t { outputs, inputs, none };

  double inputs = 0;
  double outputs = 0;
  Split split = Split::outputs;  // by tensor parallelism
  double share = 1;              // of the layers that have it
  bool is_routed = false;        // each expert has its own
};

std::vector<Weights> weights_of(const ModelShape& model);

double parameters_of(const ModelShape& model);
// Those that one token meets.
double active_parameters_of(const ModelShape& model);

// The keys that a query meets, on average, in a causal sequence.
double attended_keys(const ModelShape& model, int seq);
// Forward and backward, with attention as a causal kernel does it and nothing recomputed.
double flops_per_token(const ModelShape& model, int seq);

}  // namespace commgauge
