#include "analysis/diagnose/fleet.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/diagnose/hosts/fleet_standard.hpp"
#include "results/statistics.hpp"
#include "results/variant.hpp"

namespace commgauge {
namespace {

struct FleetLimits {
  double least_loss = 0;    // that is a fault, however well the hosts agree
  Bytes smallest_size = 0;  // below it, the time is mostly latency, and a slow link does not show
};
// Like GPUs on like links agree within a few percent.
constexpr FleetLimits fleet_on_gpus{0.15, 16 * mebibyte};
// In host memory, much depends on where each launch puts its ranks.
constexpr FleetLimits fleet_in_host_memory{0.30, mebibyte};
// Hosts that scatter must lack this many standard deviations, but no scatter excuses half the rate.
constexpr double fleet_deviations = 4.5;
constexpr double most_excused_by_scatter = 0.45;
// Luck gives a host no more than this many times the least loss. Beyond it, the rest may be slow.
constexpr double losses_within_luck = 1.65;

using OpenKind = reason::FleetOpen::Kind;

// One host at one size of one test. Each launch counts with its best row.
struct HostReadings {
  std::map<int, double> GBps_of_launch;

  [[nodiscard]] std::vector<double> rates() const {
    std::vector<double> all;
    for (const auto& [launch, GBps] : GBps_of_launch) all.push_back(GBps);
    return all;
  }
  [[nodiscard]] double best() const { return std::ranges::max(rates()); }
  [[nodiscard]] double worst() const { return std::ranges::min(rates()); }
  [[nodiscard]] double usual() const { return median(rates()); }
};

struct FleetSize {
  std::map<std::string, HostReadings> hosts;
  FleetStandard standard;  // of two hosts or more
};

// What ran alike on one model of GPU, by size, the largest first.
using FleetTestKey = std::pair<Variant, std::string>;
using FleetTest = std::map<Bytes, FleetSize, std::greater<>>;

// What all of its tests say of one host.
struct HostStanding {
  std::optional<Fault> fault;  // the deepest
  std::set<OpenKind> doubts;
  std::set<OpenKind> unjudged;  // why some tests said nothing
  std::size_t slow_tests = 0;
  std::size_t good_tests = 0;
  bool is_judged = false;
};

bool stays_in_one_host(const Record& record) {
  return record.src.empty() || record.dst.empty() ? record.nodes == 1
                                                  : record.src.host() == record.dst.host();
}

bool is_fleet_row(const Record& record) {
  const Family family = family_of(record.op);
  return record.src.empty() && record.nodes == 1 && record.ranks > 1 && !record.phase &&
         (family == Family::collective || family == Family::exchange) && is_typical(record) &&
         busbw_GBps(record) > 0.0;
}

// Any container may call itself localhost.
bool names_its_host(const Provenance& run) {
  return run.hosts.size() == 1 && run.hosts[0].substr(0, run.hosts[0].find('.')) != "localhost";
}

// The hosts of one path: in GPU memory, or in host memory.
class FleetExamination {
 public:
  FleetExamination(const Results& results, bool on_gpus)
      : results_(results),
        on_gpus_(on_gpus),
        limits_(on_gpus ? fleet_on_gpus : fleet_in_host_memory) {}

  void add(const Record& record) {
    const Provenance& run = run_of(results_, record.run);
    if (run.hosts.size() > 1) return;
    if (!names_its_host(run)) {
      nameless_.insert(run.imported_from.empty() ? run.source.path : run.imported_from);
      return;
    }
    Variant variant = variant_of(record);
    variant.in_place = false;
    HostStanding& standing = standings_[run.hosts[0]];
    launches_.insert(record.run);
    if (record.bytes < limits_.smallest_size) {
      standing.unjudged.insert(OpenKind::small_sizes);
      return;
    }
    FleetSize& size = tests_[{variant, on_gpus_ ? gpu_model_of(run) : ""}][record.bytes];
    double& GBps = size.hosts[run.hosts[0]].GBps_of_launch[record.run];
    GBps = std::max(GBps, busbw_GBps(record).value_or(0));
  }

  // Returns the hosts that had a peer.
  Names judge() {
    for (auto& [key, test] : tests_) judge_test(key.first, test);
    Names judged;
    for (const auto& [host, standing] : standings_) {
      if (standing.is_judged) judged.push_back(host);
    }
    return judged;
  }

  // `is_all_there_is` if the verdict rests on the fleet, and so needs each of its hosts.
  void report(bool is_all_there_is, Assessment& assessment, std::set<int>& covered) {
    const auto judged = static_cast<std::size_t>(std::ranges::count_if(
        standings_, [](const auto& entry) { return entry.second.is_judged; }));
    if (judged == 0 && (!is_all_there_is || standings_.size() < 2)) return;
    covered.insert(launches_.begin(), launches_.end());
    const CollectiveSet subject{on_gpus_, 1};
    if (judged > 0) {
      assessment.coverage.push_back(
          {subject, CoverageStatus::tested, reason::FleetJudged{judged, limits_.least_loss}});
    }
    std::map<std::pair<CoverageStatus, OpenKind>, Names> open;
    const CoverageStatus if_unjudged =
        is_all_there_is ? CoverageStatus::untested : CoverageStatus::absent;
    for (auto& [host, standing] : standings_) {
      if (standing.fault) {
        if (!standing.fault->alternative && standing.slow_tests == 1 && standing.good_tests > 0)
          standing.fault->alternative = unlike(Conditions::fast_in_other_tests);
        assessment.faults.push_back(std::move(*standing.fault));
      } else if (!standing.doubts.empty()) {
        open[{CoverageStatus::untested, *standing.doubts.begin()}].push_back(host);
      } else if (!standing.is_judged) {
        open[{if_unjudged, *standing.unjudged.begin()}].push_back(host);
      }
    }
    for (const auto& [why, hosts] : open) {
      reason::FleetOpen fact{why.second};
      if (fact.kind == OpenKind::few_are_faster)
        fact.faster.assign(far_faster_.begin(), far_faster_.end());
      assessment.coverage.push_back({subject, why.first, fact, hosts});
    }
    if (!nameless_.empty()) {
      assessment.coverage.push_back({subject::Named{{nameless_.begin(), nameless_.end()}},
                                     if_unjudged, reason::NamelessHost{}});
    }
    if (!faster_.empty()) {
      assessment.warnings.emplace_back(
          warning::FasterThanFleet{{faster_.begin(), faster_.end()}, most_faster_});
    }
  }

 private:
  using Conditions = alternative::UnlikeConditions::Kind;

  static Alternative unlike(Conditions kind) { return alternative::UnlikeConditions{kind}; }

  void judge_test(const Variant& variant, FleetTest& test) {
    std::map<std::string, std::vector<const FleetSize*>> sizes_of_host;
    for (auto& [bytes, size] : test) {
      std::vector<double> rates;
      for (const auto& [host, readings] : size.hosts) {
        rates.push_back(readings.usual());
        std::vector<const FleetSize*>& own = sizes_of_host[host];
        if (size.hosts.size() > 1) own.push_back(&size);
      }
      if (rates.size() > 1) size.standard = fleet_standard(rates, limits_.least_loss);
    }
    const auto longest_of_most = std::ranges::find_if(test, [&](const auto& entry) {
      return 2 * entry.second.hosts.size() > sizes_of_host.size();
    });
    std::set<const FleetSize*> used;
    for (auto& [host, sizes] : sizes_of_host) {
      HostStanding& standing = standings_[host];
      // A size that only two hosts reached cannot tell which of them is odd.
      const auto has_two = [](const FleetSize* size) { return size->hosts.size() == 2; };
      if (!std::ranges::all_of(sizes, has_two)) std::erase_if(sizes, has_two);
      if (sizes.empty()) {
        standing.unjudged.insert(OpenKind::no_peer);
        continue;
      }
      standing.is_judged = true;
      judge_host(host, variant, *sizes[0], sizes.size() > 1 ? sizes[1] : nullptr);
      if (used.insert(sizes[0]).second) look_above_standard(*sizes[0]);
      // Only nccl-tests and our own files say when they have finished.
      const auto reached = [&, &name = host](const auto& entry) {
        return entry.second.hosts.contains(name);
      };
      if (variant.backend != BackendKind::nccl && !variant.tool.empty() &&
          longest_of_most != test.end() &&
          std::none_of(test.begin(), std::next(longest_of_most), reached))
        standing.doubts.insert(OpenKind::stops_short);
    }
  }

  // A row is a mean, which one late step can spoil, so the next size must bear a fault out.
  void judge_host(const std::string& host, const Variant& variant, const FleetSize& size,
                  const FleetSize* next) {
    HostStanding& standing = standings_[host];
    const HostReadings& own = size.hosts.at(host);
    const double standard = size.standard.GBps;
    const double loss = 1 - own.best() / standard;
    if (1 - own.worst() / standard < limits_.least_loss) {
      ++standing.good_tests;
      return;
    }
    const bool is_borne_out =
        next == nullptr ||
        1 - next->hosts.at(host).best() / next->standard.GBps >= limits_.least_loss / 2;
    if (loss < limits_.least_loss || !is_borne_out) {
      standing.doubts.insert(OpenKind::unsteady);
      return;
    }
    if (loss < std::min(1 - std::exp(-fleet_deviations * size.standard.scatter),
                        most_excused_by_scatter)) {
      standing.doubts.insert(OpenKind::scattered);
      return;
    }
    ++standing.slow_tests;
    if (standing.fault && standing.fault->reach >= loss) return;
    standing.fault = Fault{.hosts = {host},
                           .endpoints = {host},
                           .layer = on_gpus_ ? Layer::gpu_local : Layer::host_memory,
                           .measured = own.best(),
                           .expected = standard,
                           .pattern = pattern::SlowerThanFleet{size.standard.fast_hosts},
                           .signs = {sign::InTest{{variant.op, variant.ranks, variant.test}}},
                           .alternative = other_explanation(own, size),
                           .reach = loss};
  }

  [[nodiscard]] std::optional<Alternative> other_explanation(const HostReadings& own,
                                                             const FleetSize& size) const {
    const auto software_of = [&](const HostReadings& readings) -> const Facts& {
      return run_of(results_, readings.GBps_of_launch.rbegin()->first).libraries;
    };
    const auto is_fast_and_alike = [&](const auto& peer) {
      return software_of(peer.second) == software_of(own) &&
             peer.second.usual() >= size.standard.slowest_fast_GBps;
    };
    if (std::ranges::none_of(size.hosts, is_fast_and_alike))
      return unlike(Conditions::other_software);
    if (2 * size.standard.fast_hosts < size.hosts.size()) return unlike(Conditions::most_are_slow);
    return std::nullopt;
  }

  // Too few hosts to set the standard may still be the only sound ones.
  void look_above_standard(const FleetSize& size) {
    const double within_luck =
        limits_.least_loss * (size.hosts.size() > 2 ? losses_within_luck : 1);
    std::set<std::string> far;
    for (const auto& [host, readings] : size.hosts) {
      const double factor = readings.usual() / size.standard.GBps;
      if (1 - 1 / factor >= within_luck) {
        far.insert(host);
      } else if (1 - 1 / factor >= limits_.least_loss) {
        faster_.insert(host);
        most_faster_ = std::max(most_faster_, factor);
      }
    }
    if (far.empty()) return;
    far_faster_.insert(far.begin(), far.end());
    for (const auto& [host, readings] : size.hosts) {
      if (!far.contains(host)) standings_[host].doubts.insert(OpenKind::few_are_faster);
    }
  }

  const Results& results_;
  bool on_gpus_;
  FleetLimits limits_;
  std::map<FleetTestKey, FleetTest> tests_;
  std::map<std::string, HostStanding, ByName> standings_;
  std::set<int> launches_;
  std::set<std::string> nameless_;  // files
  Hosts faster_;
  Hosts far_faster_;
  double most_faster_ = 1;
};

}  // namespace

std::set<int> examine_fleet(const Results& results, Assessment& assessment) {
  std::array fleets{FleetExamination(results, false), FleetExamination(results, true)};
  for (const Record& record : results.records) {
    const bool on_gpus = record.backend == BackendKind::nccl || record.memory != MemoryKind::host;
    if (is_fleet_row(record)) fleets.at(on_gpus ? 1 : 0).add(record);
  }
  Hosts judged;
  for (FleetExamination& fleet : fleets) {
    for (const std::string& host : fleet.judge()) judged.insert(host);
  }
  const bool is_all_there_is =
      assessment.basis.pairs == 0 && std::ranges::all_of(results.records, stays_in_one_host);
  std::set<int> covered;
  for (FleetExamination& fleet : fleets) fleet.report(is_all_there_is, assessment, covered);
  if (!is_all_there_is || judged.empty()) return covered;

  // A host whose launches hold nothing of the kind that the others ran.
  Hosts others;
  for (const Provenance& run : results.provenance) {
    if (names_its_host(run) && !judged.contains(run.hosts[0])) others.insert(run.hosts[0]);
  }
  for (const CoverageItem& item : assessment.coverage) {
    if (item.status != CoverageStatus::untested) continue;
    for (const std::string& host : item.hosts) others.erase(host);
  }
  if (!others.empty()) {
    const Names names(others.begin(), others.end());
    assessment.coverage.push_back({subject::Named{names}, CoverageStatus::untested,
                                   reason::FleetOpen{OpenKind::no_peer}, names});
  }
  assessment.coverage.push_back({subject::Network{}, CoverageStatus::absent,
                                 reason::HostsRanAlone{{judged.begin(), judged.end()}}});
  return covered;
}

Names hosts_of_lone_fleet(const Assessment& assessment) {
  for (const CoverageItem& item : assessment.coverage) {
    if (const auto* const alone = fact_in<reason::HostsRanAlone>(item.reason)) return alone->judged;
  }
  return {};
}

}  // namespace commgauge
