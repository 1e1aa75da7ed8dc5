#include "mailbox/kinds.hpp"

#include <stdexcept>

namespace commgauge::detail {

Kinds& Kinds::all() {
  static Kinds kinds;
  return kinds;
}

KindId Kinds::add(const char* name, Kind kind) {
  if (kinds_.size() + 1 >= index_mask) {
    throw std::length_error("commgauge::Mailbox: a program can have 65,534 kinds of message");
  }
  const std::size_t hash = std::hash<std::string_view>()(name);
  fingerprint_ = fingerprint_ * 31 + hash;
  // The top bit is left to the ids that name no handler.
  kind.id = static_cast<KindId>((hash & (INT32_MAX & ~index_mask)) | (kinds_.size() + 1));
  kinds_.push_back(kind);
  return kind.id;
}

void Kinds::throw_unknown() {
  throw std::runtime_error(
      "a message names a handler that this rank does not have; all ranks must run the same "
      "program, and load their libraries in the same order");
}

KindId register_kind(const char* name, Kind kind) { return Kinds::all().add(name, kind); }

}  // namespace commgauge::detail
