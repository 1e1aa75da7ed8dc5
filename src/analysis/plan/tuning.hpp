// What the software, and not the hardware, decides. Runs can teach each of them.
#pragma once

namespace commgauge {

struct Tuning {
  // Each multiplies a time that follows from the GPU's figures.
  double matmul = 1.15;
  double attention = 1;
  double elementwise =
      1.5;  // norms, activations and the adding of gradients: unfused, they go through memory again
  double logits = 1.5;
  double optimizer = 2;
  double inside = 1;  // collectives inside a node, against the cost model
  double across = 1;

  double host_us = 2500;  // to issue one layer of one micro-batch with TP, forward and backward

  // The shares of data-parallel traffic that compute may hide.
  double gradient_overlap = 0.5;  // ZeRO 0 and 1
  double sharded_overlap = 0.75;  // ZeRO 2 and 3

  double activations = 1;  // multiplies their bytes
  double logit_bytes = 6;  // for each logit, in all its copies
  // These three are for jobs that sum their gradients at 32 bits.
  double wide_logit_bytes = 12;
  double wide_state_bytes = 8;  // the two norms' copies of each state
  double buffer_bytes = 1;      // for each parameter: the gradients' copy at 16 bits
  double unsharded = 1;         // whole copies of a layer's input that outlive sequence parallelism

  double uncertainty = 1;  // multiplies the range

  bool operator==(const Tuning&) const = default;
};

// The figures above are a first guess from how the kernels work. These are where the published runs
// of docs/how-it-works/performance.md moved them; benchmarks/planning_accuracy prints them.
inline constexpr Tuning usual_tuning{
    .matmul = 1.11,
    .elementwise = 2.23,
    .logits = 1.48,
    .optimizer = 1.97,
    .host_us = 4360,
    .gradient_overlap = 0.38,
    .sharded_overlap = 0.64,
    .activations = 1.01,
    .logit_bytes = 5.25,
    .wide_logit_bytes = 13,
    .wide_state_bytes = 10.4,
    .buffer_bytes = 1.11,
    .unsharded = 1.59,
};

// The only published memory is Nanotron's. Megatron and torchtitan fuse their norms, and add each
// gradient straight to its sum.
constexpr Tuning without_nanotrons_copies(Tuning tuning) {
  tuning.wide_state_bytes = tuning.buffer_bytes = tuning.unsharded = 0;
  return tuning;
}

}  // namespace commgauge
