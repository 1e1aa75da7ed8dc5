// All that a diagnosis found and decided, as facts. words/ makes a Diagnosis of it.
#pragma once

#include "analysis/diagnose/facts/coverage_item.hpp"
#include "analysis/diagnose/facts/fault.hpp"
#include "analysis/diagnose/facts/remarks.hpp"

namespace commgauge {

// What a verdict on measurements rests on.
struct VerdictBasis {
  std::size_t pairs = 0;
  std::size_t hosts = 0;
  bool has_network = false;
  bool has_bandwidth = false;
  std::optional<reason::LineRateReached> line_rate;
  std::optional<PortRateReached> port_rate;
};

// What most of many faults have in common.
struct CommonCause {
  enum class Kind : std::uint8_t { none, host, leaf, rail, paths, hosts };

  Kind kind = Kind::none;
  std::size_t count = 0;            // of the faults that have it
  std::string name = {};            // of the host, the rail, or the leaf if the topology gives one
  Names members = {};               // of the leaf
  std::vector<double> shares = {};  // of their rate, for those of the paths or hosts that are slow
};

struct Decisions {
  Verdict verdict = Verdict::unknown;
  Names cleared;    // measured, judged and healthy
  Names excluded;   // to be left out of jobs
  Names uncleared;  // neither

  [[nodiscard]] Names all_hosts() const {
    Names hosts = cleared;
    for (const Names* others : {&uncleared, &excluded})
      hosts.insert(hosts.end(), others->begin(), others->end());
    std::ranges::sort(hosts, natural_less);
    return hosts;
  }
};

struct Assessment {
  std::vector<Fault> faults;  // worst first
  std::vector<CoverageItem> coverage;
  std::vector<Warning> warnings;
  std::vector<Property> properties;
  std::vector<Tier> tiers;
  Sensitivity sensitivity;
  VerdictBasis basis;

  std::vector<Names> switches;  // the hosts of each, if there are several
  Names switch_names;           // of those; empty for one that was learnt
  std::vector<Leaf> leaves;     // of the highest layer that shows any
  Names slightly_slow_hosts;

  std::vector<Suspect> suspects;            // to be measured again, the most pressing first
  std::vector<Record> suspect_collectives;  // likewise

  // With more than a few faults.
  std::optional<CommonCause> common_cause;
  std::vector<std::pair<std::string, std::size_t>> faults_by_host;

  Decisions decisions;
};

}  // namespace commgauge
