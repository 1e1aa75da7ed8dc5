// Things that can happen to a part of a run.
#pragma once

#include "support/checked.hpp"

namespace commgauge::testing {

enum class Damage : std::uint8_t { drop, crash, truncate, slow };

struct PartOfARun {
  std::string name;  // as the coverage would give it
  std::function<bool(const Record&)> holds;
};

// One record, or all that share its pair, host, sweep, scale or stage.
inline PartOfARun part_around(const Record& one, std::size_t kind) {
  const auto same_stage = [=](const Record& r) {
    return is_link(r) == is_link(one) && r.phase == one.phase;
  };
  const std::string stage = one.phase      ? "after the collectives"
                            : is_link(one) ? "links"
                                           : "collectives";
  if (kind == 0) return {stage, same_stage};
  if (is_link(one)) {
    const std::string pair = one.phase ? stage : fmt::format("{} to {}", one.src, one.dst);
    if (kind == 1) return {pair, [=](const Record& r) { return r == one; }};
    if (kind == 2)
      return {pair, [=](const Record& r) {
                return same_stage(r) && r.src == one.src && r.dst == one.dst;
              }};
    return {one.phase ? stage : one.src.str(),
            [=](const Record& r) { return same_stage(r) && touches(r, one.src.str()); }};
  }
  const std::string op(name_of(one.op));
  if (kind == 1) return {op, [=](const Record& r) { return r == one; }};
  if (kind == 2)
    return {op, [=](const Record& r) { return r.op == one.op && r.nodes == one.nodes; }};
  return {fmt::format("on {} hosts", one.ranks),
          [=](const Record& r) { return same_stage(r) && r.nodes == one.nodes; }};
}

inline void damage(Results& results, Damage how, const PartOfARun& part) {
  std::vector<Record>& records = results.records;
  if (how == Damage::drop) std::erase_if(records, part.holds);
  if (how == Damage::truncate) {
    records.erase(std::ranges::find_if(records, part.holds), records.end());
    results.provenance[0].state = RunState::running;
  }
  for (Record& record : records) {
    if (!part.holds(record)) continue;
    if (how == Damage::slow) record.time_us = record.time_us.value() * 1000;
    if (how == Damage::crash)
      std::tie(record.status, record.time_us) = std::pair{Status::failed, std::nullopt};
  }
}

struct DamagedCheck {
  Results before;
  Results after;
  PartOfARun part;
};

inline DamagedCheck damaged_check(unsigned seed) {
  std::mt19937 random(seed);
  DamagedCheck check{healthy_check(4 + static_cast<int>(random() % 4), 0.005, random)};
  const std::vector<Record>& records = check.before.records;
  check.part = part_around(records[random() % records.size()], random() % 4);
  check.after = check.before;
  damage(check.after, static_cast<Damage>(seed % 4), check.part);
  return check;
}

}  // namespace commgauge::testing
