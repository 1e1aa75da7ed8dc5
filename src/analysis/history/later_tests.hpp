// What later nights have tested, and so which faults of an earlier one are still the latest word.
#pragma once

#include "analysis/diagnose/facts/assessment.hpp"
#include "results/run_outline.hpp"

namespace commgauge {

// One night, judged by itself.
struct JudgedNight {
  Assessment assessment;
  std::map<TestedPart, PartEvidence> parts;
  std::size_t hosts = 0;
};

class LaterTests {
 public:
  // Nights come from the latest to the earliest.
  void add(const JudgedNight& night);
  // The parts in the outlines of runs that have been added, which need not all be real.
  void add_outlined(std::span<const TestedPart> parts, std::span<const JudgedNight> nights);

  // Whether a run of so many hosts may know something of this part that later ones do not.
  [[nodiscard]] bool lacks(const TestedPart& part, std::size_t hosts) const;
  [[nodiscard]] bool has_tried(const TestedPart& part) const { return tried_.contains(part); }

  // Whether a later test also counts if all its hosts were as slow as the faulty one had been.
  enum class SlowRetests : std::uint8_t { ignored, counted };

  // Those of the fault's hosts on which no later night has repeated the test that showed it.
  [[nodiscard]] Names hosts_not_retested(const Fault& fault, const JudgedNight& night,
                                         SlowRetests slow = SlowRetests::ignored) const;

 private:
  struct Retest {
    std::size_t hosts = 0;  // of its night
    bool is_firm = false;   // else it stands in only for nights that are no larger
    double best_GBps = 0;   // of the typical pairs of any later night that had this part
  };

  [[nodiscard]] const Retest* retest_of(const TestedPart& part, std::size_t hosts) const;
  [[nodiscard]] bool is_retested(Endpoint endpoint, const Fault& fault, const JudgedNight& night,
                                 SlowRetests slow) const;

  std::map<TestedPart, Retest> retests_;
  std::set<TestedPart> tried_;
  std::set<TestedPart> unreal_;
  std::set<std::uint32_t> retested_hosts_;  // by the index of their labels
};

}  // namespace commgauge
