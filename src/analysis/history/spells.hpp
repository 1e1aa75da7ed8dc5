// A fault that comes and goes: its spells, and which of them belong together. Positions count the
// runs that judged it.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace commgauge {

// Bad runs in a row.
struct Spell {
  std::size_t first = 0;
  std::size_t last = 0;  // beyond it

  [[nodiscard]] bool holds(std::size_t run) const { return first <= run && run < last; }
  bool operator==(const Spell&) const = default;
};

std::vector<Spell> spells_in(const std::vector<bool>& is_bad);

// Cuts them wherever the fault stayed away far longer than it did between the others.
std::vector<std::span<const Spell>> bouts_of(std::span<const Spell> spells);

// Whether they are so many, or so close, that they are one fault and no accidents.
bool is_recurring(std::span<const Spell> bout);

// Whether it would have come back by now, in a series of so many runs.
bool has_stopped(std::span<const Spell> bout, std::size_t runs);

}  // namespace commgauge
