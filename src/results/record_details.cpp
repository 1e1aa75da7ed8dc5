#include "commgauge/record_details.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace commgauge {
namespace {

// Calls `visit(field, bit)`. It stops compiling when RecordDetails gains a field.
void for_each_detail(auto& details, auto visit) {
  auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x] = details;
  std::uint32_t bit = 1;
  [&](auto&... fields) { ((visit(fields, bit), bit <<= 1U), ...); }(
      a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x);
}

template <class T>
const T* value_if_set(const std::optional<T>& field) {
  return field ? &*field : nullptr;
}
const Label* value_if_set(const Label& field) { return field.empty() ? nullptr : &field; }

template <class T>
T& value_to_set(std::optional<T>& field) {
  return field.emplace();
}
Label& value_to_set(Label& field) { return field; }

}  // namespace

PackedDetails::PackedDetails(const RecordDetails& details) {
  std::array<std::uint32_t, sizeof details / sizeof(std::uint32_t)> words{};
  std::size_t count = 1;
  for_each_detail(details, [&](const auto& field, std::uint32_t bit) {
    const auto* const value = value_if_set(field);
    if (value == nullptr) return;
    static_assert(sizeof *value % sizeof words[0] == 0);
    words[0] |= bit;
    std::memcpy(&words[count], value, sizeof *value);
    count += sizeof *value / sizeof words[0];
  });
  if (words[0] == 0) return;
  words_ = std::make_unique<std::uint32_t[]>(count);  // NOLINT(*-avoid-c-arrays)
  std::copy_n(words.begin(), count, words_.get());
}

RecordDetails PackedDetails::unpack() const {
  RecordDetails details;
  const std::uint32_t* next = words_.get() + 1;
  for_each_detail(details, [&](auto& field, std::uint32_t bit) {
    if ((words_[0] & bit) == 0) return;
    auto& value = value_to_set(field);
    std::memcpy(static_cast<void*>(&value), next, sizeof value);
    next += sizeof value / sizeof *next;
  });
  return details;
}

}  // namespace commgauge
