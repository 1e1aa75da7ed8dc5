// The diagnosis of one matrix, to which each examination adds its findings.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/matrix/link_matrix.hpp"
#include "commgauge/diagnosis.hpp"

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
  Diagnosis& whole;  // of all matrices
  std::vector<Finding> findings = {};
  std::vector<SlightLoss> slight_losses = {};
  std::vector<SeenLeaf> leaves = {};

  [[nodiscard]] Layer layer(bool local) const;

  // Adds a finding about these endpoints, with `links` as its evidence, for the caller to complete.
  Finding& blame(FindingKind kind, const std::vector<std::size_t>& endpoints, Direction direction,
                 Symptom symptom, Links links);
  // The same for a pair. If `back` is given too, the fault goes both ways.
  Finding& blame_pair(const Link& link, const Link* back, Symptom symptom);

  void suspect(const Link& link, Metric metric);
  // For one more look at its bandwidth in that phase, after so many.
  void suspect(const Link& link, CheckPhase phase, int rechecks);

  // What the coverage calls these links.
  [[nodiscard]] std::string subject(bool local) const;
  // Adds to the coverage. What is untested leaves the hosts of these endpoints uncleared.
  void cover(bool local, CoverageStatus status, std::string reason,
             const std::vector<std::size_t>& endpoints = {}) const;
  void leave_untested(std::string reason, const Links& links) const;

  // "a to b, c to d and 5 more".
  [[nodiscard]] std::string list_pairs(const Links& links) const;
  [[nodiscard]] std::string list_hosts(const std::vector<std::size_t>& endpoints) const;
};

// Such as "links across hosts".
std::string links_in(bool on_gpus, bool local);

inline Direction direction_of(bool sends, bool receives) {
  return sends == receives ? Direction::both : sends ? Direction::send : Direction::receive;
}

struct SuspectedEnds {
  bool src = false;
  bool dst = false;
};

// Says of a pair that these ends may be at fault instead of its path, and that `remedy` would tell.
void suspect_ends(Finding& pair, SuspectedEnds ends, std::string_view remedy);

// Whether `bad` of an endpoint's `tries` is too many to be chance, given how the rest fared.
bool is_improbable(std::size_t bad, std::size_t tries, std::size_t bad_elsewhere,
                   std::size_t tries_elsewhere, double false_alarm_rate);

}  // namespace commgauge
