// The kinds of message that this program has, by their ids.
#pragma once

#include <vector>

#include "commgauge/mailbox/message.hpp"

namespace commgauge::detail {

// Messages on their way to another rank. No registered kind has this id.
inline constexpr KindId relayed_kind = UINT32_MAX;

class Kinds {
 public:
  static Kinds& all();

  KindId add(const char* name, Kind kind);

  // Throws if the sender's program has a kind here that this one has not.
  [[nodiscard]] const Kind& find(KindId id) const {
    const std::size_t index = (id & index_mask) - 1;
    if (index >= kinds_.size() || kinds_[index].id != id) throw_unknown();
    return kinds_[index];
  }

  // Equal between processes that give the same ids to the same kinds.
  [[nodiscard]] std::uint64_t fingerprint() const { return fingerprint_; }

 private:
  // The bits above these come from the kind's name, and catch libraries loaded in another order.
  static constexpr KindId index_mask = (1U << 16U) - 1;
  [[noreturn]] static void throw_unknown();

  std::vector<Kind> kinds_;
  std::uint64_t fingerprint_ = 0;
};

}  // namespace commgauge::detail
