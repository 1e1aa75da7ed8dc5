// The parts of a rank's buffers, as its pattern states them. They may all differ in size: filling,
// verifying, memory limits and point-to-point calls go by these alone.
#pragma once

#include <span>
#include <vector>

#include "measure/patterns/task.hpp"

namespace commgauge {

inline constexpr int all_ranks = -1;

// A stretch of a buffer that holds one message, or takes part in a reduction.
struct Part {
  Bytes offset = 0;
  Bytes bytes = 0;
  int source = all_ranks;    // all_ranks stands for a reduction
  int stream = 0;            // which of the source's messages
  Bytes operand_offset = 0;  // of a reduction's result: where in the operands it starts
};

// What a rank's buffers hold before a step, and must hold after it.
struct Layout {
  std::vector<Part> inputs;
  std::vector<Part> outputs;
  Bytes send_bytes = 0;
  Bytes recv_bytes = 0;
  Bytes nested_at = 0;  // in place: where the smaller buffer starts within the larger

  void sends(Bytes bytes, int source, int stream = 0) {
    inputs.push_back({send_bytes, bytes, source, stream});
    send_bytes += bytes;
  }
  void receives(Bytes bytes, int source, int stream = 0) {
    outputs.push_back({recv_bytes, bytes, source, stream});
    recv_bytes += bytes;
  }
  void sends_operands(Bytes bytes) { sends(bytes, all_ranks); }
  void receives_results(Bytes bytes, Bytes operand_offset = 0) {
    receives(bytes, all_ranks);
    outputs.back().operand_offset = operand_offset;
  }
};

Layout layout_of(const Task& task);

using Span = std::span<unsigned char>;

// In place, one of these lies inside the other. A side that the rank does not use is empty.
struct Buffers {
  Span send;
  Span recv;
  const Layout* layout = nullptr;

  // The parts, in the order in which the pattern stated them.
  [[nodiscard]] Span input(int index) const { return part(send, layout->inputs, index); }
  [[nodiscard]] Span output(int index) const { return part(recv, layout->outputs, index); }

 private:
  static Span part(Span buffer, const std::vector<Part>& parts, int index) {
    const Part& part = parts[static_cast<std::size_t>(index)];
    return buffer.subspan(part.offset, part.bytes);
  }
};

}  // namespace commgauge
