// What a diagnosis covers, and which hosts that clears.
#pragma once

#include <set>

#include "analysis/diagnose/findings/matrix_diagnosis.hpp"
#include "results/text.hpp"

namespace commgauge {

struct ByName {
  bool operator()(const std::string& a, const std::string& b) const { return natural_less(a, b); }
};
using Hosts = std::set<std::string, ByName>;

// Returns the hosts that have figures in the matrix.
std::vector<Label> cover_pairs(const MatrixDiagnosis& diagnosis);
// Launches that did not finish, what they planned and lack, and records without a result.
void cover_runs(const Results& results, Diagnosis& diagnosis);
// Files that gave no records. A host whose every run crashed is a finding.
void cover_inputs(const Results& results, const Hosts& measured, Diagnosis& diagnosis);
// The hosts of the topology that are not among `hosts`.
void cover_topology(const Results& results, const Topology& topology, const Hosts& hosts,
                    Diagnosis& diagnosis);

// Sorts `hosts` into the healthy, the excluded and the uncleared, once all else is known.
void sort_hosts(const Hosts& hosts, const Hosts& measured, Diagnosis& diagnosis);

inline std::string rails_in(bool on_gpus, CheckPhase phase) {
  if (phase == CheckPhase::across_rails) return "GPU to GPU across rails";
  return on_gpus ? "all GPU rails at once" : "all rails at once";
}

// Such as "collectives on 4 hosts". 0 nodes is unknown.
inline std::string collectives_on(bool on_gpus, int nodes) {
  return (on_gpus ? "GPU collectives" : "collectives") +
         (nodes == 0 ? "" : " on " + count_of(static_cast<std::size_t>(nodes), "host"));
}

}  // namespace commgauge
