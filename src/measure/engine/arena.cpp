#include "measure/engine/arena.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <stdexcept>
#include <utility>

namespace commgauge {
namespace {

class HostArena final : public Arena {
 public:
  HostArena(HostAllocation memory, Bytes bytes, Heartbeat& heartbeat)
      : memory_(std::move(memory)), bytes_(bytes), heartbeat_(heartbeat) {}

  [[nodiscard]] Span span() const override { return {memory_.get(), bytes_}; }

  void fill(Span part, const payload::Content& content) override {
    for (std::uint64_t word = 0; 8 * word < part.size(); word += words_per_beat) {
      payload::fill(part.data(), part.size(), content, word, word + words_per_beat);
      heartbeat_.beat();
    }
  }

  void check(Span part, const payload::Content& content) override {
    for (std::uint64_t word = 0; !wrong_ && 8 * word < part.size(); word += words_per_beat) {
      const std::uint64_t offset =
          payload::first_difference(part.data(), part.size(), content, word, word + words_per_beat);
      if (offset != payload::no_difference) wrong_ = WrongByte{&part[offset], part[offset]};
      heartbeat_.beat();
    }
  }

  std::optional<WrongByte> finish() override { return std::exchange(wrong_, std::nullopt); }

 private:
  static constexpr std::uint64_t words_per_beat = mebibyte;

  HostAllocation memory_;
  Bytes bytes_;
  Heartbeat& heartbeat_;
  std::optional<WrongByte> wrong_;
};

}  // namespace

HostAllocation allocate_pages(std::size_t bytes) {
  void* memory = nullptr;
  if (posix_memalign(&memory, 4 * kibibyte, bytes) != 0) {
    throw std::runtime_error(fmt::format("cannot allocate {}", format_memory(bytes)));
  }
  return {static_cast<unsigned char*>(memory), [](unsigned char* data) { std::free(data); }};
}

std::unique_ptr<Arena> host_arena(HostAllocation memory, Bytes bytes, Heartbeat& heartbeat) {
  return std::make_unique<HostArena>(std::move(memory), bytes, heartbeat);
}

ArenaMaker host_arenas(Heartbeat& heartbeat, HostAllocation (*allocate)(std::size_t)) {
  return
      [&heartbeat, allocate](Bytes bytes) { return host_arena(allocate(bytes), bytes, heartbeat); };
}

}  // namespace commgauge
