// Makes one assessment of several nights. Their figures are never held against each other, since
// the whole cluster may have changed in between.
#pragma once

#include "analysis/history/later_tests.hpp"
#include "analysis/history/recent_runs.hpp"

namespace commgauge {

class NightMerger {
 public:
  // Nights come from the latest to the earliest. Returns whether anything of this one counts, and
  // says in `used` for which hosts.
  bool add(const JudgedNight& night, UsedNight& used);
  void add_unread(const Coverage& entry);

  [[nodiscard]] LaterTests& later() { return later_; }
  [[nodiscard]] const LaterTests& later() const { return later_; }
  // Of the nights that count, the one that speaks for most hosts. It describes the fabric.
  [[nodiscard]] std::size_t widest() const { return widest_; }

  Assessment finish(std::span<UsedNight> nights, std::vector<std::size_t>& night_of_fault);

 private:
  void add_hosts(const JudgedNight& night, UsedNight& used);
  [[nodiscard]] std::optional<Fault> what_stands_of(Fault fault, const JudgedNight& night) const;
  void add_faults(const JudgedNight& night, UsedNight& used);
  void add_coverage(const JudgedNight& night, const UsedNight& used);
  void drop_filled_gaps();

  LaterTests later_;
  std::size_t nights_ = 0;
  Assessment merged_;  // only its faults, coverage, warnings and slightly slow hosts
  std::vector<std::size_t> night_of_fault_;
  Assessment of_widest_;
  std::size_t widest_ = 0;
  std::size_t widest_hosts_ = 0;
  bool is_changed_ = false;  // from the latest night alone
  Hosts hosts_;              // that the verdict is about
  Hosts judged_;             // cleared, at fault, or kept from being cleared
  Hosts cleared_;
  Hosts blamed_;
};

}  // namespace commgauge
