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
  bool is_sure = true;   // else it may hold a stranger, or lack a member
};

// What shows that a NIC itself is bad, and not the way to it.
enum class NicProof : std::uint8_t { none, with_all_peers, with_a_neighbour };

struct MatrixDiagnosis {
  const LinkMatrix& matrix;
  const DiagnoseOptions& options;
  Assessment& whole;  // of all matrices
  std::vector<Fault> faults = {};
  std::vector<SlightLoss> slight_losses = {};
  std::vector<SeenLeaf> leaves = {};
  std::map<std::size_t, NicProof> proofs = {};     // by endpoint, for those that are blamed
  std::vector<double> levels_between_leaves = {};  // as logarithms of a share of the standard
  double level_width = 0.1;                        // within which two such logarithms are alike

  // Those that were seen, and the topology's where the speeds show no others.
  [[nodiscard]] std::vector<SeenLeaf> known_leaves() const;
  [[nodiscard]] Layer layer(bool local) const;

  // Adds a fault about these endpoints, for the caller to complete.
  Fault& blame(FindingKind kind, const std::vector<std::size_t>& endpoints, Direction direction,
               Symptom symptom, Links evidence);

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

// That of its rail, or else of its host. Null if neither is listed.
const std::string* leaf_in(const Topology& topology, const LinkMatrix& matrix,
                           std::size_t endpoint);

}  // namespace commgauge
