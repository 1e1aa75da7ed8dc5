#include "mailbox/kinds.hpp"

#include <stdexcept>

namespace commgauge::detail {

Kinds& Kinds::all() {
  static Kinds kinds;
  return kinds;
}

KindId Kinds::add(const char* name, Runner runner, std::size_t alignment, std::size_t fixed_bytes) {
  if (kinds_.size() + 1 >= index_mask) {
    throw std::length_error("commgauge::Mailbox: a program can have 65,534 kinds of message");
  }
  const std::size_t hash = std::hash<std::string_view>()(name);
  fingerprint_ = fingerprint_ * 31 + hash;
  const auto id = static_cast<KindId>((hash & ~std::size_t{index_mask}) | (kinds_.size() + 1));
  kinds_.push_back({id, static_cast<std::uint32_t>(alignment), runner, fixed_bytes});
  return id;
}

void Kinds::throw_unknown() {
  throw std::runtime_error(
      "a message names a handler that this rank does not have; all ranks must run the same "
      "program, and load their libraries in the same order");
}

KindId register_kind(const char* name, Runner runner, std::size_t alignment,
                     std::size_t fixed_bytes) {
  return Kinds::all().add(name, runner, alignment, fixed_bytes);
}

}  // namespace commgauge::detail
