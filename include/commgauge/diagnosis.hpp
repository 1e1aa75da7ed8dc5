// Explains measurements with the fewest causes. docs/how-it-works/diagnosis.md gives the method.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "commgauge/pairs.hpp"
#include "commgauge/results.hpp"
#include "commgauge/topology.hpp"

namespace commgauge {

enum class Verdict : std::uint8_t { pass, fail, unknown };
constexpr auto names_of(Verdict /*tag*/) { return std::array{"pass", "fail", "unknown"}; }

enum class FindingKind : std::uint8_t { host, pair, group };
constexpr auto names_of(FindingKind /*tag*/) { return std::array{"host", "pair", "group"}; }

enum class Symptom : std::uint8_t {
  slow,
  latency,
  unreachable,
  corrupt,
  intermittent,
  hardware,
  transport,
  warning  // that `strict` has made a finding
};
constexpr auto names_of(Symptom /*tag*/) {
  return std::array{"slow",         "latency",  "unreachable", "corrupt",
                    "intermittent", "hardware", "transport",   "warning"};
}

// From the bottom up: a fault in one layer shows in those above it too.
enum class Layer : std::uint8_t {
  host_memory,
  gpu_copies,
  gpu_local,
  gpu_nvlink_domain,  // between hosts that NVLink joins, as in a rack of GB200
  gpu_network,
  gpu_collectives,
  hardware  // what a host says of itself, which no traffic has shown
};
constexpr auto names_of(Layer /*tag*/) {
  return std::array{"host memory",
                    "host-device copies",
                    "GPU to GPU inside a host",
                    "NVLink between hosts",
                    "GPU to GPU across hosts",
                    "GPU collectives",
                    "hardware"};
}

// What to do about a finding. Every output follows this.
enum class Action : std::uint8_t {
  drain,          // it is one host's own fault, and nothing else explains it as well
  confirm_first,  // it looks like one host's, but something else would look the same
  look_further    // it is not one host's
};
constexpr auto names_of(Action /*tag*/) {
  return std::array{"drain", "confirm_first", "look_further"};
}

struct Finding {
  FindingKind kind = FindingKind::host;
  std::vector<std::string> hosts;      // of a pair, its source and then its destination
  std::vector<std::string> endpoints;  // the same, as "host:local_rank" where a rail is meant
  Direction direction = Direction::both;
  Symptom symptom = Symptom::slow;
  Layer layer = Layer::host_memory;

  Metric metric = Metric::bandwidth;
  std::optional<double> measured;  // GB/s, or microseconds for latency
  std::optional<double> expected;
  std::size_t pair_count = 0;
  std::vector<NamedPair> pairs;  // the first `most_listed_pairs`
  bool remeasured = false;       // and it was as bad alone

  std::string summary;
  std::string evidence;
  std::string doubt;  // another cause that the data allows, and what is odd about its hosts
  std::string next_step;

  Action action = Action::look_further;
  bool blames_hosts = true;  // false if leaving hosts out is no remedy

  std::string device;             // at fault: its RDMA name if it has one, else its PCI address
  std::vector<std::string> nics;  // that the endpoints used
  std::string switch_name;        // of a group that is one leaf, as the topology calls it

  static constexpr std::size_t most_listed_pairs = 64;
};

enum class TierKind : std::uint8_t {
  inside_host,
  inside_host_far,
  across_hosts,  // where no switches show
  same_switch,
  across_switches,
  across_switches_loaded,  // the slowest, while all hosts send
  light_load,
  all_rails,
  across_rails,
  to_gpu,
  from_gpu
};

// What the pairs of one kind reach when nothing is wrong with them.
struct Tier {
  Layer layer = Layer::host_memory;
  TierKind kind = TierKind::across_hosts;
  bool local = false;  // inside a host
  std::size_t pairs = 0;
  std::optional<double> GBps;
  std::optional<double> latency_us;
  std::optional<double> share_of_expected;
  PairTest test = {};

  [[nodiscard]] bool uses_nics() const { return !local && layer != Layer::gpu_nvlink_domain; }
};

// Such as "across switches, RDMA read".
std::string title_of(const Tier& tier);

// The smallest losses of bandwidth that would have been found, as fractions. One that is absent
// might be missed however large it is.
struct Sensitivity {
  std::optional<double> endpoint;
  std::optional<double> pair;
};

// A switch that hosts are cabled to. Each rail has its own.
struct Leaf {
  std::string name;  // empty if it was learnt from the data
  std::string rail;  // such as ":3"; empty if the hosts have one
  std::vector<std::string> endpoints;
  std::size_t pod = 0;   // on its rail. The leaves of one pod are nearer to each other
  bool is_whole = true;  // else too few pairs were measured to tell which leaves are one
};

struct Diagnosis {
  Verdict verdict = Verdict::unknown;
  std::string basis;
  std::vector<Finding> findings;  // worst first
  std::optional<Layer> first_short_layer;
  std::vector<std::string> unknowns;    // the reasons of what `coverage` has as untested
  std::vector<std::string> warnings;    // odd set-up and error counters
  std::vector<std::string> properties;  // of the fabric, and no faults
  std::vector<Tier> tiers;
  std::vector<std::vector<std::string>> switches;  // the hosts of each, if there are several
  std::vector<std::string> switch_names;           // of those; empty for one that was learnt
  std::vector<Leaf> leaves;                        // of the highest layer that shows any
  std::vector<std::string> healthy_hosts;          // measured, judged and cleared
  std::vector<std::string> excluded_hosts;
  std::vector<std::string> uncleared_hosts;  // neither healthy nor excluded
  std::vector<Coverage> coverage;
  Sensitivity sensitivity;
  // With more than a few findings: what they have in common, and how many name each host.
  std::string common_cause;
  std::vector<std::pair<std::string, std::size_t>> findings_by_host;
};

// What is left empty is taken from the criteria of the results.
struct DiagnoseOptions {
  Topology topology;                           // if empty, the switches are learnt from the data
  std::optional<double> expected_GBps;         // the line rate of a link between hosts
  RateUnit unit = RateUnit::gigabytes;         // for the wording
  std::optional<double> expected_across_GBps;  // of each host across switches, while all send
  std::optional<int> nics;                     // of each host, for a log of several ranks on each
  std::optional<double> tolerance;  // the smallest shortfall of a host or rail that is a fault
  bool strict = false;              // every warning is a finding, though none excludes a host
};

Diagnosis diagnose(const Results& results, const DiagnoseOptions& options = {});

// What a host should have. The rest is inferred from how its devices are laid out.
struct InspectOptions {
  std::optional<int> gpus;
  std::optional<int> nics;              // rails that are up
  std::optional<double> expected_GBps;  // of each of them, and of the PCIe links behind them
  std::vector<std::string> rails = {};  // each by its RDMA name, interface or PCI address
  bool strict = false;                  // as in DiagnoseOptions
};

// Judges a host by what it says of itself. docs/reference/inspecting.md gives the rules.
Diagnosis inspect(const std::string& host, const Hardware& hardware,
                  const InspectOptions& options = {});

}  // namespace commgauge
