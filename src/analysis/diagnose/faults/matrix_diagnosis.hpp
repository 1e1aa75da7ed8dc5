// The diagnosis of one matrix, to which each examination adds its faults.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/diagnose/facts/assessment.hpp"
#include "analysis/matrix/link_matrix.hpp"

namespace commgauge {

// Too small to be a fault.
struct SlightLoss {
  std::size_t endpoint = 0;
  Direction direction = Direction::both;
  double share = 0;
};

// A leaf as one rail's speeds or the topology show it.
struct SeenLeaf {
  std::string name;
  std::vector<std::size_t> endpoints;
  std::size_t pod = 0;
  bool is_whole = true;  // else too few pairs were measured to tell which leaves are one
  bool is_sure = true;   // whole, and not learnt from slow pairs alone
};

struct MatrixDiagnosis {
  const LinkMatrix& matrix;
  const DiagnoseOptions& options;
  Assessment& whole;  // of all matrices
  std::vector<Fault> faults = {};
  std::vector<SlightLoss> slight_losses = {};
  std::vector<SeenLeaf> leaves = {};

  [[nodiscard]] Layer layer(bool local) const;

  // Adds a fault about these endpoints, for the caller to complete.
  Fault& blame(FindingKind kind, const std::vector<std::size_t>& endpoints, Direction direction,
               Symptom symptom, Links evidence);
  // The same for a pair. If `back` is given too, the fault goes both ways.
  Fault& blame_pair(const Link& link, const Link* back, Symptom symptom);

  void suspect(const Link& link, Metric metric);
  // For one more look at its bandwidth in that phase, after so many.
  void suspect(const Link& link, CheckPhase phase, int rechecks);

  [[nodiscard]] PairTest test() const { return matrix.pair_test(); }
  [[nodiscard]] LinkSet links(bool local) const { return {!matrix.is_host_path(), local, test()}; }
  // Adds to the coverage. What is untested leaves the hosts of these endpoints uncleared.
  void cover(bool local, CoverageStatus status, Reason reason,
             const std::vector<std::size_t>& endpoints = {}) const;
  void leave_untested(Reason reason, const Links& untested) const;

  [[nodiscard]] SomePairs pairs_of(const Links& some) const;
  // Each once.
  [[nodiscard]] Names hosts_of(const std::vector<std::size_t>& endpoints) const;
};

inline Direction direction_of(bool sends, bool receives) {
  return sends == receives ? Direction::both : sends ? Direction::send : Direction::receive;
}

struct SuspectedEnds {
  bool src = false;
  bool dst = false;
};

// Says of a pair that these ends may be at fault instead of its path, and which test would tell.
void suspect_ends(Fault& pair, SuspectedEnds ends, alternative::AnEnd::Test test,
                  std::vector<NamedPair> pairs = {});

// Whether `bad` of an endpoint's `tries` is too many to be chance, given how the rest fared.
bool is_improbable(std::size_t bad, std::size_t tries, std::size_t bad_elsewhere,
                   std::size_t tries_elsewhere, double false_alarm_rate);

}  // namespace commgauge
